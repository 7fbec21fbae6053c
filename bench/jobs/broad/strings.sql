COPY (
  SELECT *, regexp_extract(email, '@([a-z0-9.-]+)', 1) AS domain, concat(name, ' <', email, '>') AS label
  FROM (
    SELECT custkey, lower(trim(name)) AS name, lower(email) AS email,
      regexp_replace(phone, '[^0-9]+', '', 'g') AS phone, regexp_extract(address, '[0-9]{5}') AS zip
    FROM customer('${data}/customer.csv'))
) TO '${out}/strings.csv';
