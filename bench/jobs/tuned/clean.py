from peer import valid_sales, write

write("clean.csv", valid_sales())
