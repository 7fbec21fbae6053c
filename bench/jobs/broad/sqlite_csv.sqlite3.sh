exec sqlite3 -bail -csv -header "$data/orders.db" ".once '$out/sqlite_csv.csv'" "SELECT * FROM orders"
