-- A feed of invoices with one to seven lines each. An invoice's customer comes after its lines.
CREATE TABLE lines AS
SELECT i AS invoice, DATE '2024-01-01' + n(i, 41, 700)::INTEGER AS issued,
  pick(i, 42, ['Müller', 'Smith & Sons', 'Dupont', 'Rossi', 'Nowak']) || ' ' || n(i, 43, 5000) AS customer,
  j + 1 AS line, 'SKU-' || n(8 * i + j, 44, 90000) AS sku, remark(8 * i + j) AS description,
  1 + n(8 * i + j, 45, 50) AS quantity, cents(99 + n(8 * i + j, 46, 90000)) AS price,
  pick(i, 47, ['EUR', 'USD', 'GBP']) AS currency
FROM range(scaled(30000)) t(i), range(7) u(j)
WHERE j <= n(i, 40, 7)
ORDER BY i, j;
COPY lines TO 'invoices_xml.csv';
