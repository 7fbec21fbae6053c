-- The CSV inputs with their types declared. This runs before each job's SQL.
CREATE MACRO lineitem(path, charset := 'utf-8', buffer := 8000000) AS TABLE
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"',
    encoding = charset, buffer_size = buffer, columns = {
    orderkey: 'BIGINT', partkey: 'BIGINT', suppkey: 'BIGINT', lineid: 'BIGINT', quantity: 'BIGINT',
    price: 'DECIMAL(12,2)', discount: 'DECIMAL(4,2)', tax: 'DECIMAL(4,2)', returnflag: 'VARCHAR',
    linestatus: 'VARCHAR', shipdate: 'DATE', commitdate: 'DATE', receiptdate: 'DATE', shipinstruct: 'VARCHAR',
    shipmode: 'VARCHAR', comment: 'VARCHAR'});
CREATE MACRO orders(path, charset := 'utf-8', buffer := 8000000) AS TABLE
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"',
    encoding = charset, buffer_size = buffer, columns = {
    orderkey: 'BIGINT', custkey: 'BIGINT', status: 'VARCHAR', total: 'DECIMAL(12,2)', orderdate: 'DATE',
    priority: 'VARCHAR', clerk: 'VARCHAR', comment: 'VARCHAR'});
CREATE MACRO customer(path, charset := 'utf-8', buffer := 8000000) AS TABLE
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"',
    encoding = charset, buffer_size = buffer, columns = {
    custkey: 'BIGINT', name: 'VARCHAR', email: 'VARCHAR', phone: 'VARCHAR', address: 'VARCHAR',
    balance: 'DECIMAL(12,2)', segment: 'VARCHAR'});
CREATE MACRO events(path, charset := 'utf-8', buffer := 8000000) AS TABLE
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"',
    encoding = charset, buffer_size = buffer, columns = {
    event_id: 'VARCHAR', happened: 'VARCHAR', user_id: 'BIGINT', kind: 'VARCHAR', country: 'VARCHAR', url: 'VARCHAR',
    amount: 'DECIMAL(12,2)', latency: 'DOUBLE'});
CREATE MACRO typed_csv(path, types) AS TABLE
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"', columns = types);

-- Reads, validates and prices the orders: the work that the five jobs on sales start with.
CREATE MACRO valid_sales(path) AS TABLE
  SELECT *, quantity * unit_price AS amount
  FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"', ignore_errors = true, columns = {
    order_id: 'BIGINT', order_date: 'DATE', customer_id: 'VARCHAR', state: 'VARCHAR', postal_code: 'VARCHAR',
    status: 'VARCHAR', product: 'VARCHAR', quantity: 'INTEGER', unit_price: 'DECIMAL(8,2)', comment: 'VARCHAR'})
  WHERE order_date IS NOT NULL AND unit_price IS NOT NULL AND regexp_full_match(postal_code, '[0-9]{5}')
    AND status IN ('paid', 'shipped', 'pending', 'refunded') AND quantity BETWEEN 1 AND 1000;
