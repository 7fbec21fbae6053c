package exchange

import "github.com/sluice-etl/sluice/runtime/storage"

// mostSections bounds their number, roughly, however small they are asked to be.
const mostSections = 1 << 20

// Sections says where those of an input lie in one file. See [engine.Sectioner].
type Sections struct {
	// First is the number of the one that the file starts in.
	First int
	// Bytes is the size of each, or 0 if the file has only one.
	Bytes int64
}

// At returns the number of the section that has an offset, and the offset at which that one ends.
func (s Sections) At(offset int64) (number int, end int64) {
	if s.Bytes == 0 {
		return s.First, End
	}
	return s.First + int(offset/s.Bytes), (offset/s.Bytes + 1) * s.Bytes
}

// Divide returns each file as a whole piece, with sections of up to some bytes, or with only one for 0. Small files
// share a section. A larger file shares none, so its rows keep their numbers if it turns out that it cannot be cut.
func Divide(files []storage.Object, sectionBytes int64) []Piece {
	pieces := make([]Piece, len(files))
	var total int64
	for i, file := range files {
		pieces[i], total = Whole(file), total+file.Size
	}
	if sectionBytes == 0 {
		return pieces
	}
	most := max(sectionBytes, total/mostSections)
	last, room := -1, int64(-1)
	for i, file := range files {
		sections := &pieces[i].Sections
		if file.Size > room {
			last, room = last+1, most
		}
		sections.First, room = last, room-file.Size
		if file.Size > most {
			count := (file.Size + most - 1) / most
			sections.Bytes = (file.Size + count - 1) / count
			last, _ = sections.At(file.Size - 1)
		}
	}
	return pieces
}

// sectionStarts lays files end to end, and returns the offset of each section and then that of the end.
func sectionStarts(files []Piece) (starts []int64, total int64) {
	for _, file := range files {
		for offset := int64(0); offset < max(file.Size, 1); {
			number, end := file.Sections.At(offset)
			if number == len(starts) {
				starts = append(starts, total+offset)
			}
			offset = end
		}
		total += file.Size
	}
	return append(starts, total), total
}
