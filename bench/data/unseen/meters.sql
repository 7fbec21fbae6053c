COPY (
  SELECT 'DE' || lpad((i // 30 * 7919)::VARCHAR, 11, '0') AS meter, DATE '2025-06-01' + (i % 30)::INTEGER AS day,
    maybe(i // 30, 940, 10, pick(skewed(i // 30, 940, 40), 941, ['Grün', 'Basis', 'Wärme', 'Nacht'])) AS tariff,
    list_transform(range(48), lambda k:
      maybe(i * 6 + k // 8, 942, 7, round(exp(normal(i * 48 + k, 943) - 2), 3))) AS readings
  FROM range(scaled(600000)) t(i)
) TO 'unseen/meters.parquet';
