SET preserve_insertion_order = false;
COPY (
  SELECT country, kind, count(DISTINCT user_id) AS users, median(latency) AS latency
  FROM events('${data}/events.csv') GROUP BY ALL
) TO '${out}/distinct_median.csv';
