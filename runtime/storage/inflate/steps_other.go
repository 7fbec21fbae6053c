//go:build !amd64 || purego

package inflate

func (d *decoder) takeSteps() { d.takePortableSteps() }
