version:  1
fragment: "mail"
args: address: "field"
steps: [
	{name: "small", compute: address: "lower(trim(address))"},
	{name: "checked", validate: rules: [{field: "address", required: true, matches: "[^@ ]+@[^@ ]+", code: "EMAIL"}]},
]
