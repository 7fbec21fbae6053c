COPY (
  SELECT event_id, unnest(arg_min(
    (user_id, kind, url, amount)::STRUCT(user_id BIGINT, kind VARCHAR, url VARCHAR, amount DECIMAL(12, 2)), n))
  FROM (SELECT *, row_number() OVER () AS n FROM events('${data}/events.csv')) GROUP BY event_id
) TO '${out}/unique.csv';
