package main

import (
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) gcCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "gc ROOT",
		Short: "Delete what no kept snapshot needs",
		Long: `Delete what no kept snapshot has needed for the grace period: table data, abandoned uploads, and the
catalog's own old objects and records. It is safe beside readers and writers.`,
		Example: `  rlfs gc lake --dry-run
  rlfs expire lake --older-than 30d && rlfs gc lake`,
		Args: cobra.ExactArgs(1),
	}
	grace := span(writer.DefaultGrace)
	command.Flags().Var(&grace, "grace", "how long what is no longer needed stays, for readers and backups at work")
	dryRun := command.Flags().Bool("dry-run", false, "only say what would be freed")
	s := a.newSessionFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		var report *api.CollectResponse
		if *dryRun && !s.namesWriter() {
			report, err = writer.Collectable(ctx, args[0], time.Duration(grace), s.options())
		} else {
			err = s.with(ctx, args[0], func(session *writer.Session) (err error) {
				report, err = session.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(time.Duration(grace)), DryRun: *dryRun})
				return err
			})
		}
		if err != nil {
			return err
		}

		a.notify(report.Notices...)
		verb, freed := "freed", newFreedJSON(report)
		if *dryRun {
			verb = "would free"
		}
		return a.result(freed, "%s %s\n  table data  %s\n  abandoned   %s\n  catalog     %s, and %s",
			verb, freed.amount, freed.Data, freed.Abandoned, freed.Catalog, counted(freed.Records, "record"))
	}
	return command
}

type amount struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

func (a amount) String() string { return bytesText(a.Bytes) + " in " + counted(a.Objects, "object") }

type freedJSON struct {
	amount
	Data      amount `json:"data"`
	Abandoned amount `json:"abandoned"`
	Catalog   amount `json:"catalog"`
	Records   int64  `json:"records"`
}

func newFreedJSON(report *api.CollectResponse) (out freedJSON) {
	add := func(freed *api.Freed) amount {
		out.Objects, out.Bytes = out.Objects+freed.GetObjects(), out.Bytes+freed.GetBytes()
		return amount{freed.GetObjects(), freed.GetBytes()}
	}
	out.Data, out.Abandoned, out.Catalog, out.Records = add(report.Data), add(report.Abandoned), add(report.Catalog), report.Records
	return out
}
