# Cleans names, addresses and phone numbers.
# bench: {data: [customer]}
version: 1
pipeline: strings

params:
  data: data
  out: out

steps:
  - name: customers
    read_csv:
      path: ${data}/customer.csv
      fields:
        custkey: int
        name: {type: string, trim: none}
        email: string
        phone: string
        address: string

  - name: clean
    compute:
      name: lower(trim(name))
      email: lower(email)
      phone: regex_replace(phone, "[^0-9]+", "")
      domain: regex_extract(email, "@([a-z0-9.-]+)", 1)
      zip: regex_extract(address, "[0-9]{5}")
      label: concat(name, " <", email, ">")

  - name: result
    write_csv:
      path: ${out}/strings.csv
      fields: [custkey, name, email, phone, zip, domain, label]
