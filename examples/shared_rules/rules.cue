package shop

// The fields and rules of an address, wherever one is read.
#Address: {
	fields: [{postal_code: "string"}, {country: "string"}]
	rules: [
		for name in ["postal_code", "country"] {field: name, required: true},
		{field: "postal_code", matches: "[0-9]{5}", code: "POSTAL_CODE"},
		{field: "country", one_of: ["DE", "FR", "US"], code: "COUNTRY"},
	]
}

#Rejects: {to: "rejects", max_errors: 10}
