package main

import "github.com/sluice-etl/sluice/runtime/cli"

func main() {
	cli.Main(cli.Program{Pipeline: &pipeline, Compiler: "1.2.3", Hash: "abc", Lines: stepLines})
}
