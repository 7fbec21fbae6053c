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

// Sharding says which rounds a sharded run of a pipeline has. Users know a round as a value of --phase.
type Sharding struct {
	// Scans is the number of rounds in which shards read inputs. A round may look rows up in what earlier ones read.
	Scans int
	// Merge is set if shards complete groups.
	Merge bool
}

// The rounds of a sharded run, apart from its scans.
const (
	SplitRound  = "split"
	MergeRound  = "merge"
	FinishRound = "finish"
)

// ScanRound names a round of reading. The first is 1.
func ScanRound(round int) string {
	if round == 1 {
		return "scan"
	}
	return "scan-" + strconv.Itoa(round)
}

// Rounds names the rounds in the order in which they run. Every shard runs each, but the last runs once.
func (s Sharding) Rounds() []string {
	rounds := []string{SplitRound}
	for scan := range s.Scans {
		rounds = append(rounds, ScanRound(scan+1))
	}
	if s.Merge {
		rounds = append(rounds, MergeRound)
	}
	return append(rounds, FinishRound)
}
