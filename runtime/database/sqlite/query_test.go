package sqlite

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

func TestTheEndOfAContextStopsAQuery(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	const endless = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r WHERE "
	for _, condition := range []string{"n < 0", "n < 3"} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if _, err := driver.Ask(ctx, s, endless+condition); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s gave %v", condition, err)
		}
		cancel()
		if _, err := driver.Ask(t.Context(), s, "SELECT 1"); err != nil {
			t.Errorf("the next query gave %v", err)
		}
	}
}
