package spec

// Stats lists what a step wants to know about the values of each group, where no state of a fixed size can tell.
type Stats struct {
	// Ranked has an entry for each argument of a percentile.
	Ranked []Ranked
	// Distinct is the number of arguments whose different values are counted.
	Distinct int
	// Always, for a step without keys, gives one group even when there are no rows.
	Always bool
}

// Ranked is an argument, and the percentiles of it.
type Ranked struct {
	Type        Type
	Percentiles []Percentile
}

// WholeRank is the number of parts in which a rank is held. It lets a percentage have four decimal places.
const WholeRank = 1_000_000

// Percentile is a place among the values of a group.
type Percentile struct {
	Rule RankRule
	// Millionths is the share of the values that lie below it.
	Millionths int64
}

// RankRule says how a share of n values becomes a rank.
type RankRule string

// The rules of percentile, percentile_exc and percentile_disc.
const (
	Inclusive RankRule = "inclusive"
	Exclusive RankRule = "exclusive"
	Discrete  RankRule = "discrete"
)
