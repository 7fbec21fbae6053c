from peer import ENGINE, ORDERS, OUT, csv

csv("orders_few.csv", ORDERS).collect(engine=ENGINE).write_excel(f"{OUT}/csv_xlsx.xlsx")
