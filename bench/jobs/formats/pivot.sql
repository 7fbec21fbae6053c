SET preserve_insertion_order = false;
COPY (
  PIVOT read_csv('${data}/bookings.csv', header = true, auto_detect = false,
    columns = {id: 'BIGINT', sku: 'VARCHAR', month: 'VARCHAR', amount: 'DECIMAL(12,2)'})
  ON month IN ('jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec')
  USING sum(amount) GROUP BY sku
) TO '${out}/pivot.csv';
