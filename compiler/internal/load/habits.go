package load

import "slices"

// adviseWorkflow says what a workflow, an action or a call has in place of a key that belongs to pipelines or to
// other tools. The fix is empty if it has nothing to say, and meant is the key of this map that was probably meant.
func (f *form) adviseWorkflow(name string) (fix, meant string) {
	isWorkflow, isAction, isCall := f.key("actions") != nil, f.key("wait_for") != nil, f.key("for_each") != nil
	retries := slices.Contains([]string{"retry", "retries", "max_retries", "attempts"}, name)
	switch {
	case !isWorkflow && !isAction && !isCall:
	case name == "steps" && isWorkflow:
		return `write "actions"; steps belong in a pipeline, which an action runs as "pipeline: FILE"`, "actions"
	case name == "steps":
		return `put the steps in a pipeline of their own, and run it as "pipeline: FILE"`, ""
	case name == "on_error" && isCall:
		return `write "on_failure: ACTION" beside the action's name`, ""
	case name == "on_error":
		return `write "on_failure: ACTION"; on_error is for the bad rows of a pipeline`, "on_failure"
	case retries && isAction:
		return `write "retry: 3", or "retry: {times: 3, delay: 1m}"`, "retry"
	case retries:
		return `write "retry: 3" beside the name of each action that is to be tried again`, ""
	}
	return "", ""
}
