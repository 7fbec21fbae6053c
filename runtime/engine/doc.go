// Package engine runs compiled pipelines.
//
// A [Run] is a sequence of phases. In a phase, each worker owns one [Block], and repeats three moves:
//
//  1. It fills the block from the phase's source, which numbers blocks from 0 in input order.
//  2. It calls the generated loops. They write only to memory that the worker owns, so they can be run again.
//  3. It takes the block through the judge, one block at a time by number. The judge applies thresholds and
//     aborts. If the run ends inside the block, the loops are replayed up to that row. Then the block's outputs
//     are committed, each through a [Turnstile] of its own.
//
// So nothing after the row that ends a run reaches an output or a count, at any parallelism.
//
// A run is made of these:
//
//   - [Params] holds the values of the parameters.
//   - [Ledger] holds the row counts, and the thresholds and balances that they must meet.
//   - [Publisher] holds the staged outputs, and makes them visible at the end.
//   - [Outcome] holds what has ended the run, and its warnings.
//   - [Feeder] brings each phase its rows. Package shard has the only one but [Direct].
//
// The parts of a pipeline (readers, writers, tables) follow one pattern. A constructor takes the run and the step's
// index, and touches nothing. A method that takes the block returns the worker's own handle on the part, and hooks
// it in with [Block.ReadFrom], [Block.OnReset] and [Block.OnCommit].
package engine
