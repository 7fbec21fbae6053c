COPY (
  FROM typed_csv('${data}/survey.csv', {
    respondent: 'BIGINT', country: 'VARCHAR', submitted: 'DATE', weight: 'DOUBLE', rating_1: 'BIGINT',
    choice_1: 'VARCHAR', score_1: 'DOUBLE', agreed_1: 'BOOLEAN', spent_1: 'DECIMAL(12,2)', since_1: 'DATE',
    note_1: 'VARCHAR', rating_2: 'BIGINT', choice_2: 'VARCHAR', score_2: 'DOUBLE', agreed_2: 'BOOLEAN',
    spent_2: 'DECIMAL(12,2)', since_2: 'DATE', note_2: 'VARCHAR', rating_3: 'BIGINT', choice_3: 'VARCHAR',
    score_3: 'DOUBLE', agreed_3: 'BOOLEAN', spent_3: 'DECIMAL(12,2)', since_3: 'DATE', note_3: 'VARCHAR',
    rating_4: 'BIGINT', choice_4: 'VARCHAR', score_4: 'DOUBLE', agreed_4: 'BOOLEAN', spent_4: 'DECIMAL(12,2)',
    since_4: 'DATE', note_4: 'VARCHAR', rating_5: 'BIGINT', choice_5: 'VARCHAR', score_5: 'DOUBLE',
    agreed_5: 'BOOLEAN', spent_5: 'DECIMAL(12,2)', since_5: 'DATE', note_5: 'VARCHAR', rating_6: 'BIGINT',
    choice_6: 'VARCHAR', score_6: 'DOUBLE', agreed_6: 'BOOLEAN', spent_6: 'DECIMAL(12,2)', since_6: 'DATE',
    note_6: 'VARCHAR', rating_7: 'BIGINT', choice_7: 'VARCHAR', score_7: 'DOUBLE', agreed_7: 'BOOLEAN',
    spent_7: 'DECIMAL(12,2)', since_7: 'DATE', note_7: 'VARCHAR', rating_8: 'BIGINT', choice_8: 'VARCHAR',
    score_8: 'DOUBLE', agreed_8: 'BOOLEAN', spent_8: 'DECIMAL(12,2)', since_8: 'DATE', note_8: 'VARCHAR'})
) TO '${out}/sparse_csv.parquet' (COMPRESSION snappy);
