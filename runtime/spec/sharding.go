package spec

import (
	"strconv"
	"strings"
)

// MaxShards is the most shards that a run may have.
const MaxShards = 1000

// IsRunID reports whether a text may name a run, and so its folder: up to 64 letters, digits, hyphens, underscores
// and dots, the first not a dot.
func IsRunID(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return text != "" && len(text) <= 64 && strings.Trim(text, allowed) == "" && text[0] != '.'
}

// Sharding says which phases a sharded run of a pipeline has.
type Sharding struct {
	// Scans is the number of rounds in which shards read inputs. A round may look rows up in what earlier ones read.
	Scans int
	// Merge is set if shards complete groups.
	Merge bool
}

// The phases of a sharded run, apart from its scans.
const (
	SplitPhase  = "split"
	MergePhase  = "merge"
	FinishPhase = "finish"
)

// ScanPhase names a round of reading. The first is 1.
func ScanPhase(round int) string {
	if round == 1 {
		return "scan"
	}
	return "scan-" + strconv.Itoa(round)
}

// Phases names the phases in the order in which they run. Every shard runs each, but the last runs once.
func (s Sharding) Phases() []string {
	phases := []string{SplitPhase}
	for round := range s.Scans {
		phases = append(phases, ScanPhase(round+1))
	}
	if s.Merge {
		phases = append(phases, MergePhase)
	}
	return append(phases, FinishPhase)
}
