package schema

#ActionKinds: {
	// Sends a mail over SMTP.
	mail?: {
		// host:port. Without a port it is 587, 465 or 25, according to tls.
		server!: string @password(inside)
		// starttls refuses a server that does not offer it, tls encrypts from the first byte, and none never does.
		tls: *"starttls" | "tls" | "none" | #Param
		// A PEM file of the certificates to trust, in place of the system's.
		ca_file?: string
		// The name to log in with. If it is empty, there is no login.
		user?: string
		// The password, which must come from a parameter that has no default.
		password?: string @password(whole, param=smtp_password)
		// The sender.
		from!: string
		// The recipients. Each item may hold several, with commas between.
		to!: string | [string, ...string]
		// Further recipients.
		cc?: string | [...string]
		// Recipients that the others do not see.
		bcc?: string | [...string]
		// Where answers go.
		reply_to?: string
		// The subject, which is kept to one line.
		subject!: string
		// The text.
		body?: string
		// Adds the cause of each failure, and the status and counts of each action so far, without any data from rows.
		summary: *true | bool
		// Attaches the reject files that this run has written rows to. Whole rows then leave the machine.
		attach_rejects: *false | bool
		// Further files or globs, which are attached. One that is missing is named in the text.
		attach?: string | [...string] @password(inside)
		// The limit for all attachments together. A file that would pass it, or the server's own limit, is only named
		// in the text.
		attach_limit: *"10MiB" | #Size
	} @diff(topic=destinations)
}

#ActionExamples: mail: yaml: """
	- name: tell_ops
	  mail:
	    server: ${smtp}
	    tls: none
	    from: etl@example.com
	    to: [ops@example.com]
	    subject: Loaded ${run.date}
	"""
