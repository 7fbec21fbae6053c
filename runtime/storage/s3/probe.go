package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// probePrefix starts the name of an empty object that lives for a moment. No glob matches it.
const probePrefix = ".sluice-probe-"

// CheckConditions tries to replace an object of its own under conditions that do not hold.
func (s *store) CheckConditions(ctx context.Context, beside string) error {
	at, err := parse(beside)
	if err != nil {
		return err
	}
	if _, known := s.guarded.Load(*at.bucket); known || s.amazon {
		return nil
	}
	path := beside[:strings.LastIndexByte(beside, '/')+1] + probePrefix + rand.Text()
	if err := s.put(ctx, path, nil, newMark(), condition{}); err != nil {
		return err
	}
	defer s.removeProbe(ctx, path)

	const otherVersion = "00000000000000000000000000000000"
	for _, c := range []struct{ header, version string }{{"If-Match", otherVersion}, {"If-None-Match", ""}} {
		// Some servers honour a condition on a single request, and not on the completion of an upload.
		upload, err := s.Stage(ctx, path)
		if err != nil {
			return err
		}
		switch err := upload.CompleteOver(c.version); {
		case err == nil:
			return fmt.Errorf("%w %s", storage.ErrUnguarded, c.header)
		case !errors.Is(err, storage.ErrChanged):
			return err
		}
	}
	s.guarded.Store(*at.bucket, true)
	return nil
}

func (s *store) removeProbe(ctx context.Context, path string) {
	ctx, cancel := outliving(ctx)
	defer cancel()
	if err := s.Remove(ctx, path); err != nil {
		s.log.Printf(logs.Minimal, "s3", "WARNING: cannot %v; it is empty, and has only served to test the server", err)
	}
}
