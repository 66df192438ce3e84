package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/export"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export ROOT CATALOG.ducklake",
		Short: "Write one snapshot as a DuckLake",
		Long:  `Write one snapshot as a DuckLake 1.0 catalog, with its data beside it in CATALOG.ducklake.files.`,
		Example: `  rlfs export lake sales.ducklake --snapshot 7
  duckdb ducklake:sales.ducklake`,
		Args: cobra.ExactArgs(2),
	}

	var snapshot moment
	command.Flags().Var(&snapshot, "snapshot", "the snapshot to write, if not the head: "+momentForms)
	reader := a.newReaderFlags(command.Flags())

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		roots, err := reader.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()

		point, err := pointOrHead(ctx, roots.All()[0].Lake(), snapshot)
		if err != nil {
			return err
		}
		result, err := export.Run(ctx, point, args[1], export.Options{Memory: reader.memory.bytes(), Progress: a.progress.show})
		if err != nil {
			return err
		}

		result.Notices = allWithFlags(result.Notices)
		if !a.json {
			a.notify(result.Notices...)
		}
		return a.result(result, "wrote snapshot %d to %s: %s, with %s in %s",
			result.Snapshot, args[1], display.Counted(int64(result.Tables), "table"), display.Bytes(result.Bytes), display.Counted(result.Files, "file"))
	}
	return command
}

// pointOrHead takes the head as it was when the lake was opened, if no snapshot is given.
func pointOrHead(ctx context.Context, lake *snapshots.Lake, snapshot moment) (snapshots.Point, error) {
	if snapshot == "" {
		return lake.Known(ctx)
	}
	return lake.Resolve(ctx, string(snapshot))
}
