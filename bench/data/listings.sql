CREATE MACRO phrase(i, count) AS array_to_string(list_transform(range(count), lambda k: pick(i * 500 + k, 701, [
  'căn', 'hộ', 'đẹp', 'gần', 'biển,', '조용한', '아파트', '역에서', '5분', 'przytulne', 'śródmieście', 'łóżko', 'ห้องพัก',
  'ใกล้', 'geniş', 'güneşli', 'wifi', 'with', 'a', 'view', '"loft"', '24/7', '★', '🏖️', 'דירה', 'm²'])), ' ');
COPY (
  SELECT 1000003 * i + n(i, 702, 1000) AS listing, skewed(i, 703, 200000) AS host, phrase(i + 900000000, 4) AS name,
    maybe(i, 704, 20, 'Quận ' || skewed(i, 704, 90)) AS district,
    maybe(i, 705, 10, round(exp(4 + normal(i, 705)), 2)) AS price, maybe(i, 706, 35, 5 - uniform(i, 706)) AS rating,
    maybe(i, 707, 15, 1 + skewed(i, 707, 8)) AS beds, maybe(i, 708, 50, n(i, 708, 2) = 0) AS instant,
    maybe(i, 709, 35, DATE '2019-01-01' + n(i, 709, 2400)::INTEGER) AS reviewed,
    maybe(i, 710, 12, phrase(i, 5 + n(i, 710, 110))) AS description
  FROM range(scaled(350000)) t(i)
) TO 'listings.csv';
