COPY (
  FROM valid_sales('${data}/sales.csv')
) TO '${out}/clean.csv';
