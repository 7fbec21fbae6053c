-- Taxi trips: floats of full precision, nulls in most columns, and a few zones and drivers that have most of the rows.
COPY (
  SELECT i + 1 AS trip_id, to_timestamp(1735689600 + i * 9 + n(i, 201, 600)) AS started,
    maybe(i, 202, 4, skewed(i, 202, 50000)) AS driver, maybe(i, 203, 7, 'zone-' || skewed(i, 203, 260)) AS zone,
    maybe(i, 204, 12, 1 + skewed(i, 204, 6)) AS passengers, maybe(i, 205, 3, exp(1 + 0.8 * normal(i, 205))) AS km,
    maybe(i, 206, 9, 40.75 + 0.04 * normal(i, 206)) AS lat, maybe(i, 206, 9, -73.98 + 0.05 * normal(i, 207)) AS lon,
    round(exp(2.6 + 0.6 * normal(i, 208)), 2) AS fare, maybe(i, 209, 45, round(8 * uniform(i, 209), 2)) AS tip,
    maybe(i, 210, 93, 6.94::DOUBLE) AS toll,
    maybe(i, 211, 15, ['card', 'cash', 'app', 'voucher'][1 + skewed(i, 211, 4)]) AS payment,
    maybe(i, 212, 30, n(i, 212, 10) = 0) AS shared
  FROM range(scaled(3000000)) t(i)
) TO 'trips.parquet';
