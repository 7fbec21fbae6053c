COPY (
  SELECT id AS order_id, day, customer.city, status, unnest(items, recursive := true)
  FROM read_json('${data}/baskets.jsonl', format = 'newline_delimited', columns = {
    id: 'BIGINT', day: 'DATE', customer: 'STRUCT(city VARCHAR)', status: 'VARCHAR',
    items: 'STRUCT(sku VARCHAR, name VARCHAR, quantity BIGINT, price DECIMAL(12,2))[]'})
) TO '${out}/json_items.csv';
