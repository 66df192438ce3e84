package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify ROOT",
		Short: "Check the catalog, and that every file's bytes are there",
		Long: `Check the log, the manifests, the SSTs, the catalog's invariants, and that every object is there.

It names each damaged object with the tables and snapshots that need it, and exits 1 if there is one.`,
		Example: `  rlfs verify lake
  rlfs verify s3://bucket/lake --data --json`,
		Args: cobra.ExactArgs(1),
	}
	data := command.Flags().Bool("data", false, "also read and checksum every byte")
	r := a.newReaderFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		r.options.Memory, r.options.Timeout, r.options.Logger = int64(r.memory.size), time.Duration(r.timeout), a.logger
		report, err := verify.Run(command.Context(), args[0], verify.Options{Options: r.options, Data: *data, Progress: a.progress.show})
		if err != nil {
			return err
		}
		for i, problem := range report.Problems {
			report.Problems[i].Message = withFlags(problem.Message)
		}

		var text strings.Builder
		for _, problem := range report.Problems {
			if problem.Object != "" && !strings.Contains(problem.Message, problem.Object) {
				text.WriteString(cell(problem.Object) + ": ")
			}
			fmt.Fprintln(&text, cell(problem.Message))
			for _, effect := range problem.Affects {
				fmt.Fprintf(&text, "  affects %s at snapshots %d to %d\n", cell(effect.Table), effect.From, effect.To)
			}
		}
		problems := counted(int64(len(report.Problems)), "problem")
		err = a.result(report, "%schecked %s, and %s in %s: %s", &text, counted(int64(report.CatalogObjects), "catalog object"),
			bytesText(report.DataBytes), counted(report.DataObjects, "data object"), problems)
		if len(report.Problems) > 0 {
			return fmt.Errorf("found %s; %s", problems, strings.Join(report.Remedies(), "; "))
		}
		return err
	}
	return command
}
