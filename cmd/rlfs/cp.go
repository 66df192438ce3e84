package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/download"
)

func (a *app) cpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cp ROOT PATH DIR",
		Short: "Copy a file or a folder of the tree, without a mount",
		Long: `Copy a file of the tree, or what a folder holds, into DIR. All of it comes from one snapshot, and the files that
DIR has already are skipped. Folders under PATH that start with @ are left out, so no row is copied twice.`,
		Example: `  rlfs cp lake main/orders/data orders
  rlfs cp s3://bucket/lake @tag/year-end year-end
  rlfs cp lake main/orders/@partitions orders --delete`,
		Args: cobra.ExactArgs(3),
	}

	options := download.Options{IsData: isDataFile, Progress: func(done, total int64) { a.progress.show("copying", done, total) }}
	command.Flags().BoolVar(&options.Delete, "delete", false, "remove the data files of an earlier copy that the tree no longer has")
	reader := a.newTreeFlags(command.Flags())

	command.RunE = func(command *cobra.Command, args []string) error {
		folder := args[2]
		if folder == "" || store.IsURL(folder) {
			return fault.Usage.Errorf("DIR must be a folder on this machine; to fill a bucket, copy from rlfs gateway")
		}

		return reader.walk(command.Context(), args[0], func(ctx context.Context, tree *vfs.Tree) error {
			result, err := download.Run(ctx, tree, args[1], folder, options)
			if err != nil {
				return err
			}
			return a.result(result, "copied %s in %s; skipped %d, deleted %d",
				display.Bytes(result.Bytes), display.Counted(result.Copied, "file"), result.Skipped, result.Deleted)
		})
	}
	return command
}

func isDataFile(name string) bool {
	_, isData := catalog.ParseFileID(name)
	return isData
}
