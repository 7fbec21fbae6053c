-- Prices of 5,000 symbols, and trades in them. Some symbols are far busier than others. The quotes come in the order of
-- time, and the trades in none.
COPY (
  SELECT 'S' || skewed(i, 701, 5000) AS symbol,
    TIMESTAMP '2025-01-01' + to_seconds(i * 30000000 // scaled(1000000)) AS quoted, cents(100 + n(i, 702, 90000)) AS price
  FROM range(scaled(1000000)) t(i)
) TO 'quotes.csv';
COPY (
  SELECT i + 1 AS id, 'S' || skewed(i, 703, 5000) AS symbol,
    TIMESTAMP '2025-01-01' + to_seconds(n(i, 704, 30000000)) AS traded, 1 + n(i, 705, 500) AS shares
  FROM range(scaled(3000000)) t(i)
) TO 'trades.csv';
