COPY (
  SELECT user_id, strftime(timezone('America/New_York', instant), '%Y%m%d %H:%M:%S') AS happened,
    hour(paris) AS paris_hour,
    strftime(timezone('America/New_York', to_timestamp(epoch(instant) + 36 * 3600)), '%Y%m%d %H:%M:%S') AS due
  FROM (
    SELECT user_id, strptime(happened, '%d/%m/%Y %H:%M:%S') AS paris, timezone('Europe/Paris', paris) AS instant
    FROM events('${data}/events.csv'))
) TO '${out}/timestamps.csv';
