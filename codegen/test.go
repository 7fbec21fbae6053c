package codegen

import (
	"path"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// GenerateTests returns the files of one binary that holds many programs, each in a package of its own.
func GenerateTests(programs []*plan.Pipeline) (map[string][]byte, error) {
	files, packages := map[string][]byte{}, map[*plan.Pipeline]string{}
	main := newProgram(&plan.Pipeline{File: "tests"}, "main")
	var entries []jen.Code
	for _, top := range programs {
		for _, definition := range top.WithCallees() {
			if packages[definition] != "" {
				continue
			}
			name := "program" + strconv.Itoa(len(packages))
			packages[definition] = path.Join(runtimePath, "..", calleesFolder, name)
			p := newProgram(definition, name)
			p.storage = top.LinksStorage()
			if err := p.writeCallable(packages); err != nil {
				return nil, err
			}
			for file, source := range p.files {
				files[path.Join(calleesFolder, name, file)] = source
			}
		}
		entry := keyed(entryOf(top), main.qualified(packages[top], entryOf(top)).write())
		entries = append(entries, main.runtime("cli", "Program").write().Values(entry))
	}
	err := main.writeFile("main.go", jen.Func().Id("main").Params().Block(main.runtime("cli/harness", "Main").write().Call(entries...)))
	files["main.go"] = main.files["main.go"]
	return files, err
}
