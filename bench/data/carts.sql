-- Orders, each with a struct of its customer and a list of line items. One list in ten is empty.
COPY (
  SELECT i AS id, DATE '2025-01-01' + (i // 3000)::INTEGER AS day,
    {id: n(i, 901, 1000000), city: maybe(i, 902, 3, 'city ' || skewed(i, 902, 2000))} AS customer,
    pick(i, 903, ['paid', 'shipped', 'refunded']) AS status,
    [
      {
        sku: 'SKU-' || skewed(line, 905, 50000), name: concat_ws(' ', word(line, 906), word(line, 907), word(line, 908)),
        quantity: 1 + n(line, 909, 12), price: cents(50 + n(line, 910, 90000)),
        discount: maybe(line, 911, 70, cents(n(line, 911, 500)))
      }
      FOR line IN range(16 * i, 16 * i + pick(i, 904, [0, 1, 1, 2, 2, 3, 4, 5, 7, 12]))
    ] AS items
  FROM range(scaled(1000000)) t(i)
) TO 'carts.parquet';
