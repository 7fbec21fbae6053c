"""Walks children in place of calling find, which is the slower, and checks no types."""

import csv
import os

from lxml import etree

INVOICE, ISSUED, LINE, CUSTOMER, SKU, DESCRIPTION, QUANTITY, PRICE = (
    "{urn:example:invoices}" + name for name in "Invoice Issued Line Customer Sku Description Quantity Price".split()
)

with open(os.environ["out"] + "/xml_lines.csv", "w", newline="", encoding="utf-8") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow("invoice issued customer line sku description quantity price currency".split())
    for _, invoice in etree.iterparse(os.environ["data"] + "/invoices.xml", tag=INVOICE, remove_blank_text=True):
        parts = {part.tag: part for part in invoice}
        head = invoice.get("id"), parts[ISSUED].text, parts[CUSTOMER][0].text
        for line in invoice.iterchildren(LINE):
            cells = {cell.tag: cell for cell in line}
            price = cells[PRICE]
            texts = cells[SKU].text, cells[DESCRIPTION].text, cells[QUANTITY].text, price.text
            out.writerow((*head, line.get("number"), *texts, price.get("currency")))
        invoice.clear()
        while invoice.getprevious() is not None:
            del invoice.getparent()[0]
