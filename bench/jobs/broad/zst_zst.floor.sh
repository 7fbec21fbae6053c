# This compresses every row, where the job drops a tenth.
exec codec -recompress "$data/lineitem.csv.zst"
