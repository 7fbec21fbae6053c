package htmlreport

import (
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// maxCalls is the most runs of one action's callee that the page draws: the first ones, and the last.
const maxCalls = 5

// call is the page of a pipeline or workflow that an action ran.
type call struct {
	page
	Title string
}

// drawActions lays actions out as if they were steps. A hop's label says when it is followed.
func drawActions(run *report.Run) (*graph, error) {
	var (
		nodes []node
		edges []edge
	)
	for _, action := range run.Actions {
		n := newNode(action.Name, action.Kind+": "+action.Outcome())
		n.Cause, n.Skipped = action.Status == report.Failed && !action.Recovered, action.Status == report.Skipped
		nodes = append(nodes, n)
		for _, hop := range action.Hops {
			e := edge{From: action.Name, To: hop.To, Kind: hop.Kind, Note: hop.Kind, Idle: !hop.Followed}
			e.Text = strings.TrimPrefix(hop.Kind, "on_")
			if e.Idle {
				e.Note += ", not followed"
			}
			edges = append(edges, e)
		}
	}
	return draw(nodes, edges)
}

func (p *page) addAction(action report.Action) error {
	p.RowsRead, p.RowsRejected = p.RowsRead+action.Read, p.RowsRejected+action.Rejected
	total := len(action.Runs) + action.RunsOmitted
	for i, run := range action.Runs {
		number := i + 1
		if number == len(action.Runs) {
			number = total
		} else if number >= maxCalls {
			continue
		}
		if run == nil {
			return fmt.Errorf("a run of %q is null", action.Name)
		}
		called, err := newPage(run)
		if err != nil {
			return err
		}
		title := action.Name + ": " + run.Name()
		if total > 1 {
			title += fmt.Sprintf(", run %d of %d", number, total)
		}
		p.Calls = append(p.Calls, call{called, title})
	}
	return nil
}
