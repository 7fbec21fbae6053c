COPY (
  SELECT id AS order_id, day, customer.city, status, unnest(items, recursive := true) FROM '${data}/carts.parquet'
) TO '${out}/parquet_items.csv';
