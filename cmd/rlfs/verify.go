package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/verify"
	"github.com/rlfs/rlfs/internal/platform/display"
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
	reader := a.newReaderFlags(command.Flags())
	command.Flags().Lookup("branch").Usage = "has no effect, since the branch of every `NAME` is checked"

	command.RunE = func(command *cobra.Command, args []string) error {
		roots, err := reader.seeThroughMounts(args)
		if err != nil {
			return err
		}
		options := verify.Options{Options: reader.readerOptions(), Data: *data, Progress: a.progress.show}
		report, err := verify.Run(command.Context(), roots[0], options)
		if err != nil {
			return err
		}
		for i, problem := range report.Problems {
			report.Problems[i].Message = withFlags(problem.Message)
		}

		// Damage matters more than a report that cannot be printed.
		printErr := a.result(report, "%s", verifyText(report))
		if len(report.Problems) > 0 {
			return fmt.Errorf("found %s; %s", display.Counted(int64(len(report.Problems)), "problem"), strings.Join(report.Remedies(), "; "))
		}
		return printErr
	}
	return command
}

func verifyText(report *verify.Report) string {
	var text strings.Builder
	for _, problem := range report.Problems {
		if problem.Object != "" && !strings.Contains(problem.Message, problem.Object) {
			text.WriteString(display.Line(problem.Object) + ": ")
		}
		fmt.Fprintln(&text, display.Line(problem.Message))
		for _, effect := range problem.Affects {
			line := fmt.Sprintf("affects %s at snapshots %d to %d", effect.Table, effect.From, effect.To)
			if effect.Branch != "" {
				line += " of the branch " + effect.Branch
			}
			fmt.Fprintln(&text, " ", display.Line(line))
		}
	}

	fmt.Fprintf(&text, "checked %s, and %s in %s: %s",
		display.Counted(int64(report.CatalogObjects), "catalog object"),
		display.Bytes(report.DataBytes),
		display.Counted(report.DataObjects, "data object"),
		display.Counted(int64(len(report.Problems)), "problem"))
	return text.String()
}
