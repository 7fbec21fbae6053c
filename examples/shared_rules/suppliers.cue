package shop

import "list"

version:  1
pipeline: "suppliers"
params: out: "out"
on_error: #Rejects

steps: [{
	name: "suppliers"
	read_csv: {
		path: "${PROJECT_HOME}/suppliers.csv"
		fields: list.Concat([[{supplier_id: "int"}, {vat_id: "string"}], #Address.fields])
	}
}, {
	name: "check"
	validate: rules: list.Concat([#Address.rules, [{field: "vat_id", required: true}]])
}, {
	name: "result"
	write_csv: path: "${out}/suppliers.csv"
}, {
	name: "rejects"
	write_csv: path: "${out}/suppliers-rejects.csv"
}]
