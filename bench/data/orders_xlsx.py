"""Copies the first fifth of orders.csv into a workbook."""

import csv
from datetime import date

import openpyxl

with open("orders.csv", newline="") as file:
    header, *orders = csv.reader(file)
book = openpyxl.Workbook(write_only=True)
sheet = book.create_sheet("orders")
sheet.append(header)
for key, customer, status, total, day, *texts in orders[: len(orders) // 5]:
    sheet.append([int(key), int(customer), status, float(total), date.fromisoformat(day), *texts])
book.save("orders.xlsx")
