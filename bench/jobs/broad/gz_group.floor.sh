exec codec "$data/lineitem.csv.gz"
