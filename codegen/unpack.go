package codegen

// unpackers returns the packages that the pipeline needs for packed files, which only have to be imported.
func (p *program) unpackers() (paths []string) {
	for _, part := range p.Parts {
		for _, arg := range part.Make.Args {
			files, hasFiles := arg.(interface{ MayNeed(compression string) bool })
			for _, name := range []string{"bzip2", "zip", "zstd"} {
				if hasFiles && files.MayNeed(name) {
					paths = append(paths, runtimePath+"storage/unpack/"+name)
				}
			}
		}
	}
	return paths
}
