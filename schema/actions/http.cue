package schema

#ActionKinds: {
	// Sends a request, and succeeds on a status from 200 to 299. An address alone is short for url.
	http?: string | {
		// The address. The value of a ${name} is URL-escaped, unless it starts the address.
		url!: string @short()
		// The method.
		method: *"POST" | "PUT" | "PATCH" | "GET" | "HEAD" | "DELETE"
		// Pairs that are escaped and added to the address.
		query?: [string]: string
		// Headers to send.
		headers?: [string]: string
		// A document to send as JSON. What a ${name} puts into it is escaped.
		json?: _
		// A text to send, in which a ${name} is escaped to suit the Content-Type. With neither this nor json, a POST,
		// PUT or PATCH sends the run's report so far, without any data from rows.
		body?: string
		// A PEM file of the certificates to trust, in place of the system's.
		ca_file?: string
	} @diff(topic=destinations) @password(inside, by_name)
}

#ActionExamples: http: yaml: """
	- name: notify
	  http:
	    url: ${webhook}
	    json: {text: "loaded ${run.date}"}
	"""
