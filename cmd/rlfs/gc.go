package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/display"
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
	connection := a.newSessionFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		report, err := collect(command.Context(), connection, args[0], time.Duration(grace), *dryRun)
		if err != nil {
			return err
		}
		a.notify(report.Notices...)

		verb := "freed"
		if *dryRun {
			verb = "would free"
		}
		freed := newFreedJSON(report)
		return a.result(freed, "%s %s\n  table data  %s\n  abandoned   %s\n  catalog     %s, and %s",
			verb, freed.amount, freed.Data, freed.Abandoned, freed.Catalog, display.Counted(freed.Records, "record"))
	}
	return command
}

// collect runs gc. A dry run only reads, so it goes through a writer only if one is named.
func collect(ctx context.Context, connection *sessionFlags, root string, grace time.Duration, dryRun bool) (*api.CollectResponse, error) {
	if dryRun && !connection.namesWriter() {
		return writer.Collectable(ctx, root, grace, connection.writerOptions())
	}

	var report *api.CollectResponse
	err := connection.with(ctx, root, func(session *writer.Session) error {
		var err error
		report, err = session.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(grace), DryRun: dryRun})
		return err
	})
	return report, err
}

type amount struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

func (a amount) String() string {
	return display.Bytes(a.Bytes) + " in " + display.Counted(a.Objects, "object")
}

func amountOf(freed *api.Freed) amount {
	return amount{Objects: freed.GetObjects(), Bytes: freed.GetBytes()}
}

// freedJSON is what gc frees, in all and by kind.
type freedJSON struct {
	amount
	Data      amount `json:"data"`
	Abandoned amount `json:"abandoned"`
	Catalog   amount `json:"catalog"`
	Records   int64  `json:"records"`
}

func newFreedJSON(report *api.CollectResponse) freedJSON {
	freed := freedJSON{
		Data:      amountOf(report.Data),
		Abandoned: amountOf(report.Abandoned),
		Catalog:   amountOf(report.Catalog),
		Records:   report.Records,
	}
	freed.Objects = freed.Data.Objects + freed.Abandoned.Objects + freed.Catalog.Objects
	freed.Bytes = freed.Data.Bytes + freed.Abandoned.Bytes + freed.Catalog.Bytes
	return freed
}
