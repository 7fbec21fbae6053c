COPY (
  WITH old AS (FROM read_csv('${data}/dimension.csv', all_varchar = true)),
    changes AS (
      SELECT new.* FROM read_csv('${data}/dimension_next.csv', all_varchar = true) new JOIN old USING (customer_id)
      WHERE new.city IS DISTINCT FROM old.city)
  SELECT old.* EXCLUDE (day), old.day AS valid_from, changes.day AS valid_to FROM old LEFT JOIN changes USING (customer_id)
  UNION ALL
  SELECT *, NULL FROM changes
) TO '${out}/scd2.csv';
