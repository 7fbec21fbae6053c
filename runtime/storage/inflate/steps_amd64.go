//go:build !purego

package inflate

import "golang.org/x/sys/cpu"

func (d *decoder) takeSteps() {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && !d.portable {
		takeStepsAVX2(d)
	} else {
		d.takePortableSteps()
	}
}

//go:noescape
func takeStepsAVX2(d *decoder)
