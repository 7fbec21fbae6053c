package schema

#Kinds: {
	// Ends the run once too many rows meet a condition. Until then, rows pass on.
	abort?: {
		// The condition. Left out, every row meets it.
		when?: string @diff(expression)
		// How many such rows are tolerated: 0 ends the run at the first, 5 at the sixth.
		threshold: *0 | (int & >=0) | #Param @diff(permit, limit)
		// The cause to report. It may hold ${row.FIELD}.
		message?: string
		// fail exits 1. stop exits 0 and publishes only rejects. stop_input exits 0 and publishes the rows so far.
		mode: *"fail" | "stop" | "stop_input" @diff(permit, levels="fail < stop stop_input")
		// Logs the rows that meet the condition at MINIMAL instead of ROWLEVEL.
		always_log_rows: *false | bool
	} @diff(topic=tightened)
}

#StepExamples: abort: {
	show: "at_most_100"
	yaml: """
		- name: at_most_100
		  from: orders
		  abort:
		    when: amount > 100
		    message: order ${row.id} is too large
		"""
}
