package schema

// A workflow runs pipelines and other actions, and decides what follows each outcome.
#Workflow: {
	// The version of the language: 1.
	version!: 1 @diff(ignore)
	// The workflow's name, which is also the default name of its binary.
	workflow!: #Name
	// What the workflow is for. The binary's --help shows it.
	description?: string @diff(ignore)
	// The time zone of ${run.date} and of timestamps that name none: a name such as Europe/Paris.
	timezone: *"UTC" | string
	// Values given at run time, as name: default. Nothing after the colon makes the parameter required.
	params?: [string]: null | string | #Parameter
	// Lets the binary take s3:// paths at run time. An s3:// path or default in the definition does so too.
	storage?: [..."s3"]
	// The databases that sql actions use, by name.
	connections?: [string]: #Connection
	// The on_failure of every action that has none, but for the actions that this hop itself leads to.
	on_failure?: #Targets @diff(ignore)
	// The actions. The run starts at the first.
	actions!: [#Action, ...#Action] @diff(ignore)
}

// One action or a list of them.
#Targets: string | [string, ...string]

// a duration (such as 90s, 15m or 1h30m)
#Duration: =~"^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"

// An action has a name and exactly one of the kinds.
#Action: {
	// The name by which hops, logs and reports refer to the action.
	name!: string @diff(ignore)
	// A note for the reader.
	description?: string @diff(ignore)
	// What follows a success. Without it or always, that is the action below, unless a hop leads to that one.
	on_success?: #Targets @diff(ignore)
	// What follows a failure. The workflow still fails, unless the path reaches a success action.
	on_failure?: #Targets @diff(ignore)
	// What follows any outcome. Hops are followed in the order in which they are written.
	always?: #Targets @diff(ignore)
	// What follows when a check or file_exists is true.
	on_true?: #Targets @diff(ignore)
	// What follows when a check or file_exists is false. Without it, false is a failure.
	on_false?: #Targets @diff(ignore)
	// What follows when an abort step stops the pipeline. Without it, stopped counts as a success.
	on_stopped?: #Targets @diff(ignore)
	// Starts the actions that follow together, and not in turn.
	parallel: *false | bool @diff(topic=routing)
	// Runs the action once, when all of these have led to it: by a hop of their own, or else by succeeding.
	wait_for?: #Targets @diff(ignore)
	// Fails an attempt that takes longer.
	timeout?: #Duration | #Param @diff(topic=settings)
	// Tries a failed action again, unless it has committed something. A number is short for times.
	retry?: (int & >=0 & <=1000) | #Param | {
		// The most attempts after the first.
		times!: (int & >=0 & <=1000) | #Param @short()
		// The pause before each of them. Left out, it is 1s.
		delay?: #Duration | #Param
		// Doubles the pause each time, up to an hour.
		backoff: *false | bool
	} @diff(topic=settings)
	#ActionKinds
}

#Call: {
	// The definition, relative to this one or to ${PROJECT_HOME}.
	file!: string @short()
	// Values for its parameters. Those left out come from the environment file, their env variable or their default.
	params?: [string]: string @password(inside)
	// Runs it once for each result row of this action, whose fields are ${row.FIELD}. The first failure ends that.
	for_each?: string @diff(steps)
	// The action whose result rows its read_result gets, or null for no rows. Left out, it is the nearest that has any.
	rows_from?: string | null @diff(steps)
}
