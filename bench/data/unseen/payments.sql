COPY (
  SELECT md5(i::VARCHAR) AS payment, to_timestamp(1720000000 + i * 7 + n(i, 920, 600)) AS paid,
    skewed(i, 921, 2000000) AS account,
    pick(skewed(i, 922, 40000), 923, ['Bäckerei ', 'Café ', 'Аптека ', 'Market ', '薬局 ']) || skewed(i, 922, 40000) AS shop,
    pick(i, 924, ['EUR', 'EUR', 'EUR', 'EUR', 'USD', 'PLN', 'JPY']) AS currency,
    cents(50 + skewed(i, 925, 500000)) AS amount, maybe(i, 926, 80, cents(n(i, 926, 900))) AS fee,
    maybe(i, 927, 6, pow(uniform(i, 927), 6)) AS risk, n(i, 928, 100) < 4 AS declined,
    maybe(i, 929, 65, 'Rechnung № ' || n(i, 929, 10000000) || ' ' || remark(i)) AS reference
  FROM range(scaled(3000000)) t(i)
) TO 'unseen/payments.parquet';
