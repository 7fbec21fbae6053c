SET preserve_insertion_order = false;
COPY (
  SELECT id, t.symbol, shares, price
  FROM read_csv('${data}/trades.csv', columns = {id: BIGINT, symbol: VARCHAR, traded: TIMESTAMP, shares: BIGINT}) t
  ASOF LEFT JOIN read_csv('${data}/quotes.csv', columns = {symbol: VARCHAR, quoted: TIMESTAMP, price: 'DECIMAL(12, 2)'}) q
    ON t.symbol = q.symbol AND traded >= quoted
) TO '${out}/as_of.csv';
