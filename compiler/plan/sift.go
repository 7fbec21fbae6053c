package plan

// Sifting is a condition on what a later lookup will find. An expression of the kind Sift asks it of a key, ahead of
// the lookup. That is true if the condition holds, and also if the table is one in which it does not pay to look twice.
type Sifting struct {
	Gate *Gate
	// Passes reads only the columns that the gate defines.
	Passes *Expr
	// Rejects says that the lookup rejects the rows that pass, which are therefore few.
	Rejects bool
	// OnlyDense is set where no join lies ahead, so that it pays only if each key has a bit.
	OnlyDense bool
}

// Voucher stands for the rows of one side of a join, of which a later lookup might reject some. An expression of the
// kind Doubt is false if they have all come by, and it would reject none.
type Voucher struct {
	// Counter counts those that it might, in Phase.
	Phase   *Phase
	Counter int
}

// Quota is the number of rows after which a limit drops all the others. An expression of the kind Met is true only if
// the blocks before this one have brought that many.
type Quota struct {
	// Gate numbers the rows. Terms are constants and parts, which add up to the number.
	Gate  *Gate
	Terms []*Expr
}
