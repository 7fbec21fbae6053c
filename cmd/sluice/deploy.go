package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/deploy/kubernetes"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// podFlags are the binary's flags that make sense in a pod.
var podFlags = []string{
	"parameters", "environment", "startaction", "run-date", "level", "log-format", "report", "row-set-size", "memory",
	"threads",
}

func deployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Print what a platform needs to run a definition",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name the platform, as in: sluice deploy kubernetes FILE --image REF")
		},
	}
	cmd.AddCommand(deployKubernetesCommand())
	return cmd
}

func deployKubernetesCommand() *cobra.Command {
	var options kubernetes.Options
	binaryFlags, binaryArgs := cli.Flags()
	cmd := &cobra.Command{
		Use:   "kubernetes FILE --image REF",
		Short: "Print the manifests that run a definition's image on Kubernetes",
		Long: "Print a Job, a CronJob, or with --shards an Indexed Job for each phase. " +
			"It builds nothing, and speaks to no cluster.",
		Example: "  sluice deploy kubernetes sales.yaml --image registry.example.com/sales:1.4 " +
			"--schedule '30 4 * * *' | kubectl apply -f -\n" +
			"  sluice deploy kubernetes sales.yaml --image registry.example.com/sales:1.4 --shards 8 > run.yaml\n" +
			"  kubectl create -f run.yaml && sed -n 's/^#> //p' run.yaml | sh",
		Args: oneFile,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			useless := refuseUselessFlags(cmd.Flags(), &options)
			return cmp.Or(useless, takeBinaryArgs(&options, binaryArgs()), options.Check())
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			compiled, err := compile(cmd, args[0], compiler.Options{})
			if err != nil {
				return workError{err}
			}
			deployment, err := kubernetes.New(compiled, options)
			if err != nil {
				return err
			}
			if err := deployment.Write(cmd.OutOrStdout()); err != nil {
				return workError{err}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Image, "image", "", "the definition's image, as `[REGISTRY/]NAME[:TAG][@DIGEST]`")
	flags.StringVar(&options.Name, "name", "", "the `NAME` of the Job (default the definition's)")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the `NAMESPACE` (default kubectl's)")
	flags.StringVar(&options.Claim, "claim", "",
		"mount the PersistentVolumeClaim `NAME` at /data, or none (default the Job's name, if files are used)")
	flags.StringVar(&options.Secret, "secret", "",
		"take variables from the Secret `NAME` (default the Job's name, if a parameter needs one)")
	flags.StringVar(&options.ServiceAccount, "service-account", "", "run as the ServiceAccount `NAME`")
	flags.StringVar(&options.CPU, "cpu", "",
		"request and limit each pod to `CORES`, such as 500m (default a core for each thread, and no limit)")
	flags.DurationVar(&options.Deadline, "deadline", 0,
		"fail a Job that has not ended after `DURATION`, such as 90m (default a day for a daily schedule)")
	flags.StringVar(&options.Schedule, "schedule", "", "print a CronJob that starts at `CRON`, such as '30 4 * * *'")
	flags.StringVar(&options.Zone, "timezone", "", "the `ZONE` of the schedule (default the definition's)")
	flags.IntVar(&options.Shards, "shards", 0, "print a Job of `N` shards for each phase")
	flags.IntVar(&options.Parallelism, "parallelism", 0, "run `N` shards at a time (default all)")
	flags.IntVar(&options.Retries, "retries", 3, "try a shard again up to `N` times")
	flags.StringVar(&options.Work, "work", "",
		"where shards exchange rows: a `DIR` under /data, or s3://BUCKET/PREFIX (default /data/.sluice-work)")
	flags.StringVar(&options.RunID, "run-id", "",
		"the `ID` of the run (default a new one each time the Jobs are created)")
	for _, name := range podFlags {
		flags.AddFlag(binaryFlags.Lookup(name))
	}
	flags.Lookup("memory").Usage = "spill to disk to stay near `SIZE`; a pod gets twice this (default 512MiB)"
	flags.Lookup("threads").Usage = "work on `N` threads in each pod (default 2)"
	return cmd
}

// refuseUselessFlags refuses a flag that would otherwise do nothing, such as one given an unset shell variable.
func refuseUselessFlags(flags *pflag.FlagSet, o *kubernetes.Options) error {
	switch {
	case flags.Changed("shards") && o.Shards == 0:
		return fmt.Errorf("--shards is 0; give a number from 1 to %d", spec.MaxShards)
	case flags.Changed("parallelism") && o.Parallelism == 0:
		return errors.New("--parallelism is 0; give 1 or more")
	case flags.Changed("schedule") && o.Schedule == "":
		return errors.New("--schedule is empty; give cron's five fields, or drop it for a Job that starts at once")
	case flags.Changed("timezone") && o.Schedule == "":
		return errors.New("--timezone is that of a schedule; add --schedule")
	}
	sharding := []string{"parallelism", "retries", "work", "run-id"}
	if i := slices.IndexFunc(sharding, flags.Changed); i >= 0 && o.Shards == 0 {
		return fmt.Errorf("--%s is for a run in shards; add --shards N", sharding[i])
	}
	return nil
}

// takeBinaryArgs keeps apart the flags whose values shape the manifests.
func takeBinaryArgs(o *kubernetes.Options, args []string) (err error) {
	var params []string
	for _, arg := range args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--parameters":
			params = append(params, value)
		case "--memory":
			o.Memory, err = report.ParseBytes(value)
		case "--threads":
			o.Threads, err = strconv.Atoi(value)
		default:
			o.Flags = append(o.Flags, arg)
		}
		if err != nil {
			return err
		}
	}
	o.Params, err = cli.ParseParams(params)
	return err
}
