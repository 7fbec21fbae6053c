COPY (
  SELECT
    'ST' || lpad(skewed(i, 601, 3000)::VARCHAR, 5, '0') AS station, to_timestamp(1700000000 + i * 20) AS observed,
    maybe(i, 610, 5, round(0 + 8 * normal(i, 610), 1)) AS m0, maybe(i, 611, 42, exp(3 * normal(i, 611))) AS m1,
    maybe(i, 612, 79, skewed(i, 612, 100000) - 50) AS m2,
    maybe(i, 613, 26, pick(i, 613, ['ok', 'ok', 'ok', 'estimé', 'suspect'])) AS m3,
    maybe(i, 614, 63, round(40 + 8 * normal(i, 614), 1)) AS m4, maybe(i, 615, 10, exp(3 * normal(i, 615))) AS m5,
    maybe(i, 616, 47, skewed(i, 616, 100000) - 50) AS m6,
    maybe(i, 617, 84, pick(i, 617, ['ok', 'ok', 'ok', 'estimé', 'suspect'])) AS m7,
    maybe(i, 618, 31, round(80 + 8 * normal(i, 618), 1)) AS m8, maybe(i, 619, 68, exp(3 * normal(i, 619))) AS m9,
    maybe(i, 620, 15, skewed(i, 620, 100000) - 50) AS m10,
    maybe(i, 621, 52, pick(i, 621, ['ok', 'ok', 'ok', 'estimé', 'suspect'])) AS m11,
    maybe(i, 622, 89, round(120 + 8 * normal(i, 622), 1)) AS m12, maybe(i, 623, 36, exp(3 * normal(i, 623))) AS m13,
    maybe(i, 624, 73, skewed(i, 624, 100000) - 50) AS m14,
    maybe(i, 625, 20, pick(i, 625, ['ok', 'ok', 'ok', 'estimé', 'suspect'])) AS m15,
    maybe(i, 626, 57, round(160 + 8 * normal(i, 626), 1)) AS m16, maybe(i, 627, 4, exp(3 * normal(i, 627))) AS m17,
    maybe(i, 628, 41, skewed(i, 628, 100000) - 50) AS m18,
    maybe(i, 629, 78, pick(i, 629, ['ok', 'ok', 'ok', 'estimé', 'suspect'])) AS m19,
    maybe(i, 630, 25, round(200 + 8 * normal(i, 630), 1)) AS m20, maybe(i, 631, 62, exp(3 * normal(i, 631))) AS m21
  FROM range(scaled(1500000)) t(i)
) TO 'weather.parquet';
