COPY (
  FROM typed_csv('${data}/listings.csv', {
    listing: 'BIGINT', host: 'BIGINT', name: 'VARCHAR', district: 'VARCHAR', price: 'DOUBLE', rating: 'DOUBLE',
    beds: 'BIGINT', instant: 'BOOLEAN', reviewed: 'DATE', description: 'VARCHAR'})
) TO '${out}/listings.parquet' (COMPRESSION zstd);
