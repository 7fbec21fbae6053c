COPY (
  SELECT site, sensor, count(*) readings, min(temperature) coldest, sum(temperature) > 12 * count(*) warm,
    max(pressure) peak, max(taken) latest
  FROM typed_csv('${data}/sensors.csv',
    {taken: 'TIMESTAMP', site: 'VARCHAR', sensor: 'BIGINT', temperature: 'DOUBLE', pressure: 'DOUBLE'})
  GROUP BY site, sensor ORDER BY site, sensor
) TO '${out}/sensors.csv';
