package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/internal/platform/display"
)

func (a *app) warmCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "warm PATH...",
		Short: "Fill a mount's cache with the data under some paths",
		Long: `Fill a mount's cache with the data under some of its paths, so that reading it later needs no store.

It goes into @snapshot only where a path names it.`,
		Example: `  rlfs warm mnt/main/orders
  rlfs warm mnt/@snapshot/7`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			progress := func(done, total int64) { a.progress.show("warming", done, total) }
			files, bytes, err := fsnode.Warm(command.Context(), args, progress)
			if err != nil {
				return err
			}
			return a.result(map[string]int64{"files": files, "bytes": bytes}, "cached %s in %s", display.Bytes(bytes), display.Counted(files, "file"))
		},
	}
}
