package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/internal/draft"
)

func initCommand() *cobra.Command {
	var from, table, output string
	cmd := &cobra.Command{
		Use:     "init --from FILE",
		Short:   "Draft a pipeline from a sample of its input",
		Example: "  sluice init --from sales.csv -o sales.yaml\n  sluice init --from postgres://etl@localhost/shop --table orders",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if from == "" {
				return errors.New("name the sample, as --from FILE")
			}
			if table == "" && databaseSource.MatchString(from) {
				return errors.New("name the table of that database, as --table NAME")
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			pipeline, err := draftFrom(cmd, from, table)
			if err != nil {
				return err
			}
			return deliverDraft(cmd, pipeline, output)
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "the sample: a CSV, JSON, Parquet or xlsx `FILE`, or a glob")
	cmd.Flags().StringVar(&table, "table", "", "the table's `NAME`, if --from is the URL of a database or a SQLite file")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the new `FILE` to write, in place of standard output")
	return cmd
}

var databaseSource = regexp.MustCompile(`^(postgres|postgresql|mysql|mariadb)://|\.(db|sqlite3?)$`)

func draftFrom(cmd *cobra.Command, source, table string) (*draft.Pipeline, error) {
	if table == "" {
		return draft.FromFile(source)
	}
	return draft.FromTable(cmd.Context(), source, table)
}

// deliverDraft writes a draft to a new file, or to standard output if there is no path, and tells of its doubts.
func deliverDraft(cmd *cobra.Command, pipeline *draft.Pipeline, path string) (err error) {
	if path == "" {
		_, err = cmd.OutOrStdout().Write(pipeline.YAML())
	} else {
		err = writeNew(path, pipeline.YAML())
	}
	if err != nil {
		return err
	}
	for _, doubt := range pipeline.Doubts() {
		fmt.Fprintln(cmd.ErrOrStderr(), "CHECK:", doubt)
	}
	return nil
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; remove it, or choose another name", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
