package mail

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
)

// How many of a step's error codes are listed, and how many warnings.
const mostCodes, mostWarnings = 5, 20

// summary tells what has happened so far, from a public report. It uses no columns, since mail is read in any font.
func summary(account *report.Run, causes []report.Cause) string {
	var text strings.Builder
	for i := range causes {
		causes[i] = causes[i].InPublic()
		cause := causes[i]
		fmt.Fprintf(&text, "Action %s failed", cause.Action)
		if cause.Step != "" {
			fmt.Fprintf(&text, " at step %s", cause.Step)
		}
		fmt.Fprintf(&text, ": %s\n\n", cause.Message)
	}
	fmt.Fprintf(&text, "Workflow %s, run %s, started %s UTC\n",
		account.Workflow, account.ID, account.Started.Format(time.DateTime))
	listActions(&text, account.Actions, "", causes)
	for _, warning := range account.Warnings[:min(len(account.Warnings), mostWarnings)] {
		fmt.Fprintf(&text, "Warning: %s\n", warning)
	}
	if more := len(account.Warnings) - mostWarnings; more > 0 {
		fmt.Fprintf(&text, "The log has %s.\n", report.Plural(int64(more), "more warning"))
	}
	return strings.TrimSpace(text.String())
}

func listActions(text *strings.Builder, actions []report.Action, indent string, told []report.Cause) {
	for _, action := range actions {
		if action.Status == report.Skipped {
			continue
		}
		fmt.Fprintf(text, "%s- %s: %s", indent, action.Name, action.Outcome())
		isSame := func(c report.Cause) bool { return c.Message == action.Cause.Message }
		if action.Cause != nil && !slices.ContainsFunc(told, isSame) {
			fmt.Fprintf(text, " (%s)", action.Cause.Message)
		}
		if len(action.Runs) == 0 {
			text.WriteString("\n")
			continue
		}
		fmt.Fprintf(text, ", %s read, %s written, %s rejected\n",
			report.Plural(action.Read, "row"), report.Count(action.Written), report.Count(action.Rejected))
		last := action.Runs[len(action.Runs)-1]
		listActions(text, last.Actions, indent+"    ", told)
		for _, step := range last.Steps {
			if step.Rejected > 0 {
				fmt.Fprintf(text, "%s    %s rejected %s of %s: %s\n", indent, step.Name,
					report.Count(step.Rejected), report.Plural(step.Read, "row"), codes(step.Errors))
			}
		}
	}
}

func codes(errors []report.Code) string {
	var parts []string
	for _, code := range errors[:min(len(errors), mostCodes)] {
		parts = append(parts, code.Code+" "+report.Count(code.Count))
	}
	return strings.Join(parts, ", ")
}
