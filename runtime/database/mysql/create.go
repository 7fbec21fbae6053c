package mysql

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// Create uses a second session, since the statement would commit the transaction of this one.
func (s *session) Create(ctx context.Context, name driver.Name, sql string) error {
	other, err := open(ctx, s.settings)
	if err != nil {
		return err
	}
	defer other.Close()
	if err := other.Exec(ctx, sql); err != nil {
		return err
	}
	s.created = append(s.created, name)
	return nil
}

// Drop must wait for the end of the session, whose transaction holds the table.
func (s *session) Drop(_ context.Context, name driver.Name) error {
	if !slices.Contains(s.unwanted, name) {
		s.unwanted = append(s.unwanted, name)
	}
	return nil
}

// dropUnused does what a rollback does in other databases. It leaves a table that has got rows since, or that another
// session is using, or that the account may not drop.
func (s *session) dropUnused() {
	tables := slices.Concat(s.created, s.unwanted)
	if s.created, s.unwanted = nil, nil; len(tables) == 0 {
		return
	}
	settings := s.settings
	settings.LockTimeout = 5 * time.Second
	ctx := context.Background()
	other, err := open(ctx, settings)
	if err != nil {
		return
	}
	defer other.Close()
	for _, table := range tables {
		name := table.Quoted(quote)
		if other.Exec(ctx, "LOCK TABLES "+name+" WRITE") != nil {
			continue
		}
		if rows, err := other.ask(ctx, "SELECT 1 FROM "+name+" LIMIT 1"); rows == nil && err == nil {
			_ = other.Exec(ctx, "DROP TABLE "+name)
		}
	}
}
