package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/deploy/container"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/toolchain"
)

type imageOptions struct {
	tarball, layout, tag string
	push                 bool
	arches               []string
	created              time.Time
}

func imageCommand() *cobra.Command {
	var options imageOptions
	cmd := &cobra.Command{
		Use:   "image FILE",
		Short: "Build a container image of a definition, without Docker",
		Long: "Build a container image of a definition, without Docker, and print its name and digest. " +
			"With none of -o, --layout and --push, it writes NAME.tar.",
		Example: "  sluice image sales.yaml -o sales.tar\n" +
			"  sluice image sales.yaml --arch amd64,arm64 -t registry.example.com/etl/sales:1.4 --push",
		Args:    oneFile,
		PreRunE: func(*cobra.Command, []string) error { return options.check() },
		RunE: work(func(cmd *cobra.Command, args []string) error {
			compiled, err := compile(cmd, args[0], compiler.Options{})
			if err != nil {
				return err
			}
			warnOfCommands(cmd, compiled)
			images, err := options.build(cmd.Context(), compiled)
			if err != nil {
				return err
			}
			return options.publish(cmd, compiled.Name, images)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&options.tarball, "output", "o", "", "write a tarball for docker load to `FILE.tar`")
	cmd.Flags().StringVar(&options.layout, "layout", "", "write into the OCI layout in `DIR`")
	cmd.Flags().BoolVar(&options.push, "push", false, "push to the registry that --tag names")
	cmd.Flags().StringVarP(&options.tag, "tag", "t", "",
		"the image's name, as `[REGISTRY/]NAME[:TAG]` (default the definition's name)")
	cmd.Flags().StringSliceVar(&options.arches, "arch", []string{runtime.GOARCH},
		"the target `ARCH`: amd64, arm64, or both with a comma")
	return cmd
}

// check refuses what cannot work, before anything is built.
func (o *imageOptions) check() error {
	slices.Sort(o.arches) // their order would change the digest
	o.arches = slices.Compact(o.arches)
	if len(o.arches) == 0 || o.arches[0] == "" {
		return errors.New("--arch takes amd64, arm64, or both with a comma")
	}
	for _, arch := range o.arches {
		if err := toolchain.CheckPlatform("linux", arch); err != nil {
			return err
		}
	}
	seconds, err := strconv.ParseUint(cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), "0"), 10, 33)
	if err != nil {
		return errors.New("SOURCE_DATE_EPOCH must be a number of seconds since 1970")
	}
	o.created = time.Unix(int64(seconds), 0)

	var tag container.Tag
	if o.tag != "" {
		if tag, err = container.ParseTag(o.tag); err != nil {
			return err
		}
	}
	switch {
	case o.push && !tag.HasRegistry():
		return errors.New("say where to push, as --tag REGISTRY/NAME:TAG")
	case o.tarball != "" && filepath.Ext(o.tarball) != ".tar":
		return errors.New("-o takes the name of a .tar file; for a folder, use --layout DIR")
	case o.writesTarball() && len(o.arches) > 1:
		return errors.New("a tarball holds one architecture; for both, use --layout DIR or --push")
	}
	return nil
}

func (o *imageOptions) writesTarball() bool { return o.tarball != "" || o.layout == "" && !o.push }

func warnOfCommands(cmd *cobra.Command, compiled *plan.Pipeline) {
	for _, definition := range compiled.WithCallees() {
		if definition.Workflow == nil {
			continue
		}
		for _, action := range definition.Workflow.Actions {
			if action.Kind == "command" {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s:%d: warning: action %q runs a program, "+
					"and the image holds no other; mount it, or build on a base image with a Dockerfile\n",
					definition.File, action.Line, action.Name)
			}
		}
	}
}

func (o *imageOptions) build(ctx context.Context, compiled *plan.Pipeline) (images []v1.Image, err error) {
	files, err := codegen.Generate(compiled)
	if err != nil {
		return nil, err
	}
	dir, remove, err := interrupt.TempDir("", "sluice-image-")
	if err != nil {
		return nil, err
	}
	defer remove()
	for _, arch := range o.arches {
		path := filepath.Join(dir, arch)
		if err := toolchain.Build(ctx, files, toolchain.Options{Output: path, OS: "linux", Arch: arch}); err != nil {
			return nil, err
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		image, err := container.New(container.Program{
			Name: compiled.Name, Description: compiled.Description, Compiler: compiled.Compiler, Hash: compiled.Hash,
			Arch: arch, Binary: binary, Created: o.created,
		})
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}

func (o *imageOptions) publish(cmd *cobra.Command, name string, images []v1.Image) error {
	tag, err := container.ParseTag(cmp.Or(o.tag, container.DefaultName(name)))
	if err != nil {
		return err
	}
	bundle, err := container.NewBundle(tag, images)
	if err == nil && o.writesTarball() {
		err = bundle.WriteTarball(cmp.Or(o.tarball, name+".tar"))
	}
	if err == nil && o.layout != "" {
		err = bundle.WriteLayout(o.layout)
	}
	if err == nil && o.push {
		err = bundle.Push(cmd.Context())
	}
	if err != nil {
		return err
	}
	digest, err := bundle.Digest()
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "%s@%s\n", tag, digest)
	}
	return err
}
