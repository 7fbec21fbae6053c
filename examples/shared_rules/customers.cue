package shop

import "list"

version:  1
pipeline: "customers"
params: out: "out"
on_error: #Rejects

steps: [{
	name: "customers"
	read_csv: {
		path: "${PROJECT_HOME}/customers.csv"
		fields: list.Concat([[{customer_id: "int"}], #Address.fields])
	}
}, {
	name: "check"
	validate: rules: #Address.rules
}, {
	name: "result"
	write_csv: path: "${out}/customers.csv"
}, {
	name: "rejects"
	write_csv: path: "${out}/customers-rejects.csv"
}]
