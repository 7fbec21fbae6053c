package shard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// dataSuffix ends the names of the files that hold rows.
const dataSuffix = ".rows"

// manifest is the result of one shard of one round. Its maps go by phase.
type manifest struct {
	Run   string `json:"run"`
	Round string `json:"round"`
	Shard int    `json:"shard"`

	Marks   map[int]exchange.Mark `json:"marks,omitempty"`
	Scanned map[int]*Scanned      `json:"scanned,omitempty"`

	// Data names the attempt's data file, which exists unless Size is 0.
	Data      string              `json:"data"`
	Size      int64               `json:"size"`
	Shipments []exchange.Shipment `json:"shipments,omitempty"`

	// undo is for an attempt's own manifest, if another's counts in its place.
	undo func()
}

// keepOnly forgets where the records for other shards lie, which with many shards is most of the manifest.
func (m *manifest) keepOnly(shard int) {
	for _, s := range m.Shipments {
		for i := range s.Extents {
			if i != shard {
				s.Extents[i] = nil
			}
		}
	}
}

func manifestName(round string, shard int) string { return fmt.Sprintf("%s/%d.json", round, shard) }

func (a *attempt) manifest(round string, shard int) (*manifest, error) {
	name, m := manifestName(round, shard), new(manifest)
	if err := a.read(name, m); err != nil {
		return nil, err
	}
	if m.Run != a.terms.Token || m.Round != round || m.Shard != shard {
		return nil, a.foreign(name)
	}
	return m, nil
}

func (a *attempt) foreign(name string) error {
	return a.damage(name, "belongs to another run or another shard; run all the phases again, with a new --run-id")
}

// publish makes the attempt's work count, unless another's does already.
func (a *attempt) publish(own *manifest) error {
	err := a.create(a.ctx, manifestName(a.Round, a.Shard), own)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A request that was sent again may have found the attempt's own manifest.
	winner, readErr := a.manifest(a.Round, a.Shard)
	if readErr != nil || winner.Data == own.Data {
		return readErr
	}
	own.undo()
	if own.Size > 0 {
		a.remove(a.root + own.Data)
	}
	return err
}

func (a *attempt) remove(path string) {
	if err := a.store.Remove(context.WithoutCancel(a.ctx), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.logf(logs.Minimal, "WARNING: cannot remove %s, which the run no longer needs: %v", path, err)
	}
}

// sealed is a JSON file of the work folder.
type sealed struct {
	SHA256  string          `json:"sha256"`
	Content json.RawMessage `json:"content"`
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// create writes a JSON file, or fails with [fs.ErrExist].
func (a *attempt) create(ctx context.Context, name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	text, err := json.Marshal(sealed{digest(content), content})
	if err != nil {
		return err
	}
	return a.store.PutIfAbsent(ctx, a.root+name, append(text, '\n'))
}

// read reads a JSON file, or fails with [fs.ErrNotExist].
func (a *attempt) read(name string, into any) error {
	object, err := a.store.Stat(a.ctx, a.root+name)
	if err != nil {
		return err
	}
	text := make([]byte, object.Size)
	if err := a.store.Read(a.ctx, a.root+name, text, 0); err != nil {
		return err
	}
	var file sealed
	whole := json.Unmarshal(text, &file) == nil && file.SHA256 == digest(file.Content)
	if !whole || json.Unmarshal(file.Content, into) != nil {
		return a.damage(name, "does not match its checksum; run all the phases again, with a new --run-id")
	}
	return nil
}
