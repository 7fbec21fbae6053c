package codegen

// unpackers returns the packages that the pipeline's readers need for archives, which only have to be imported.
func (p *program) unpackers() (paths []string) {
	for _, part := range p.Parts {
		for _, arg := range part.Make.Args {
			input, reads := arg.(interface{ MayNeed(compression string) bool })
			for _, name := range []string{"bzip2", "zip"} {
				if reads && input.MayNeed(name) {
					paths = append(paths, runtimePath+"unpack/"+name)
				}
			}
		}
	}
	return paths
}
