"""Writes the lines of invoices_xml.csv as a feed."""

import csv
from itertools import groupby
from xml.sax.saxutils import escape

with open("invoices_xml.csv", newline="", encoding="utf-8") as file, open("invoices.xml", "w", encoding="utf-8") as out:
    _, *rows = csv.reader(file)
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<Invoices xmlns="urn:example:invoices">\n')
    for (invoice, issued, customer), lines in groupby(rows, lambda row: row[:3]):
        out.write(f'  <Invoice id="{invoice}">\n    <Issued>{issued}</Issued>\n')
        for line, sku, description, quantity, price, currency in (row[3:] for row in lines):
            out.write(
                f'    <Line number="{line}">\n      <Sku>{sku}</Sku>\n'
                f"      <Description>{description}</Description>\n"
                f'      <Quantity unit="EA">{quantity}</Quantity>\n'
                f'      <Price currency="{currency}">{price}</Price>\n'
                "      <Tax>\n        <Category>S</Category>\n        <Percent>20</Percent>\n      </Tax>\n    </Line>\n"
            )
        out.write(f"    <Customer>\n      <Name>{escape(customer)}</Name>\n    </Customer>\n  </Invoice>\n")
    out.write("</Invoices>\n")
