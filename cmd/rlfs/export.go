package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/export"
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
	var snapshot number
	command.Flags().Var(&snapshot, "snapshot", "the snapshot to write, if not the head")
	r := a.newReaderFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		roots, err := r.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()

		lake := roots.All()[0].Lake()
		point, err := lake.Known(ctx)
		if snapshot.value != nil {
			point, err = lake.At(ctx, snapshot.String())
		}
		if err != nil {
			return err
		}

		result, err := export.Run(ctx, point, args[1], export.Options{Memory: int64(r.memory.size), Progress: a.progress.show})
		if err != nil {
			return err
		}
		if !a.json {
			a.notify(result.Notices...)
		}
		return a.result(result, "wrote snapshot %d to %s: %s, with %s in %s", result.Snapshot, args[1], counted(int64(result.Tables), "table"), bytesText(result.Bytes), counted(result.Files, "file"))
	}
	return command
}
