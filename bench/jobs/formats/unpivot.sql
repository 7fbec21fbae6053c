SET preserve_insertion_order = false;
COPY (
  FROM read_csv('${data}/budget.csv', header = true, auto_detect = false, columns = {
    sku: 'VARCHAR', shop: 'VARCHAR',
    'jan': 'DECIMAL(12,2)', 'feb': 'DECIMAL(12,2)', 'mar': 'DECIMAL(12,2)', 'apr': 'DECIMAL(12,2)',
    'may': 'DECIMAL(12,2)', 'jun': 'DECIMAL(12,2)', 'jul': 'DECIMAL(12,2)', 'aug': 'DECIMAL(12,2)',
    'sep': 'DECIMAL(12,2)', 'oct': 'DECIMAL(12,2)', 'nov': 'DECIMAL(12,2)', 'dec': 'DECIMAL(12,2)'})
  UNPIVOT INCLUDE NULLS (amount FOR month IN (COLUMNS(* EXCLUDE (sku, shop))))
) TO '${out}/unpivot.csv';
