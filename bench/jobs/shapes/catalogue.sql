COPY (
  FROM read_json('${data}/catalogue.jsonl', format = 'newline_delimited', columns = {
    sku: 'VARCHAR', title: 'VARCHAR', brand: 'VARCHAR', price: 'DOUBLE', stock: 'BIGINT', organic: 'BOOLEAN',
    grams: 'DOUBLE', added: 'DATE'})
  WHERE price > 1
) TO '${out}/catalogue.jsonl' (FORMAT json);
