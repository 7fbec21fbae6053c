-- In this folder: duckdb < lake.sql
copy (select '2024-01-05 10:00:00.123456789'::timestamp_ns seen, 'nan'::double score, 1.5::decimal(10,1) price,
             '\xfe'::blob as data, 1 count, 1 tags, 1 gap, 'cd'::blob code) to 'lake/1.parquet';
copy (select 1.234::decimal(10,3) PRICE, '\xff'::blob as data, 1.5::double count, [1] tags,
             interval 1 day gap, 'ab'::blob code) to 'lake/2.parquet';
copy (from (values (1, [{a: 1}], [{id: 7, tags: ['x'], items: [{id: 70, sku: 'a'}, {id: 71, sku: 'b'}]}]), (2, null, []))
      orders(id, notes, parcels)) to 'orders.parquet';
