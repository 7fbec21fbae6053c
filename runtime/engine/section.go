package engine

// The part files of a dataset end at fixed places of the input, so that one process and any number of shards write the
// same ones. Those places divide the input into sections. No block and no section lies in two slices of a sharded run.

// Sectioner is a [Target] that wants the input of its phase divided.
type Sectioner interface {
	// SectionBytes returns the most bytes of input that a section should have, or 0 for any amount.
	SectionBytes() int64
}

// Sectioned is a [Source] that divides its input as [Run.SectionBytes] asks, and puts no two sections in one block.
type Sectioned interface {
	// SectionAt returns the number of the section that has an offset of a file. The numbers rise with the input.
	SectionAt(file string, offset int64) int
}

// SectionBytes returns the least that one of the targets asks for, or 0 if none does.
func (p *Phase) SectionBytes() (least int64) {
	for _, output := range p.Outputs() {
		if target, asks := output.Target.(Sectioner); asks {
			if bytes := target.SectionBytes(); bytes > 0 && (least == 0 || bytes < least) {
				least = bytes
			}
		}
	}
	return least
}

// Section returns that of a block with rows. A source that is not [Sectioned] has only one.
func (b *Block) Section() int {
	source, divided := b.pass.Source.(Sectioned)
	if !divided || b.locate == nil {
		return 0
	}
	return source.SectionAt(b.locate(-1).File, b.Offset)
}
