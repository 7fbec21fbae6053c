package value

// Ntile returns the tile of a row, both from 1, where some rows are dealt in order into tiles. The sizes of those differ
// by at most one, and the larger come first.
func Ntile(row, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if size == 0 || row <= larger*(size+1) {
		return (row-1)/(size+1) + 1
	}
	return (row-1-larger)/size + 1
}
