-- A sheet with a column for each month, and bookings with a row for each amount, which come in no order.
COPY (
  SELECT 'SKU-' || lpad(i::VARCHAR, 7, '0') AS sku, 'shop-' || skewed(i, 801, 400) AS shop,
    maybe(i, 810, 10, n(i, 830, 500000) * 0.01) AS "jan",
    maybe(i, 811, 10, n(i, 831, 500000) * 0.01) AS "feb",
    maybe(i, 812, 10, n(i, 832, 500000) * 0.01) AS "mar",
    maybe(i, 813, 10, n(i, 833, 500000) * 0.01) AS "apr",
    maybe(i, 814, 10, n(i, 834, 500000) * 0.01) AS "may",
    maybe(i, 815, 10, n(i, 835, 500000) * 0.01) AS "jun",
    maybe(i, 816, 10, n(i, 836, 500000) * 0.01) AS "jul",
    maybe(i, 817, 10, n(i, 837, 500000) * 0.01) AS "aug",
    maybe(i, 818, 10, n(i, 838, 500000) * 0.01) AS "sep",
    maybe(i, 819, 10, n(i, 839, 500000) * 0.01) AS "oct",
    maybe(i, 820, 10, n(i, 840, 500000) * 0.01) AS "nov",
    maybe(i, 821, 10, n(i, 841, 500000) * 0.01) AS "dec"
  FROM range(scaled(500000)) t(i)
) TO 'budget.csv';
COPY (
  SELECT i + 1 AS id, 'SKU-' || lpad(skewed(i, 850, 50000)::VARCHAR, 7, '0') AS sku,
    pick(i, 851, ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']) AS month,
    maybe(i, 852, 3, n(i, 853, 2000) * 0.25) AS amount
  FROM range(scaled(4000000)) t(i)
) TO 'bookings.csv';
