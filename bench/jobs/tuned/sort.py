from peer import valid_sales, write

write("sort.csv", valid_sales().sort("customer_id", "order_id"))
