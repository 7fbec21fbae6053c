COPY (
  FROM typed_csv('${data}/unseen/b.csv', {
    listing: 'BIGINT', host: 'BIGINT', name: 'VARCHAR', district: 'VARCHAR', price: 'DOUBLE', rating: 'DOUBLE',
    beds: 'BIGINT', instant: 'BOOLEAN', reviewed: 'DATE', description: 'VARCHAR'})
) TO '${out}/unseen_b.parquet' (COMPRESSION zstd);
