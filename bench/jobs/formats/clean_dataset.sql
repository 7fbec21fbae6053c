SET preserve_insertion_order = false;
COPY (
  FROM valid_sales('${data}/sales.csv')
) TO '${out}/clean_dataset' (FORMAT csv, PARTITION_BY status);
