COPY (
  SELECT respondent, country, weight, rating_1, choice_2, score_3, spent_4, since_5, note_1
  FROM '${data}/survey_arrow_snappy.parquet' WHERE rating_1 >= 4
) TO '${out}/arrow_snappy.csv';
