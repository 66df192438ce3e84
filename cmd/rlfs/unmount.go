package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/fsnode"
)

func (a *app) unmountCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unmount MNT",
		Aliases: []string{"umount"},
		Short:   "Unmount a tree, also one whose process has died",
		Example: `  rlfs unmount mnt`,
		Args:    cobra.ExactArgs(1),
	}

	lazy := command.Flags().Bool("lazy", false, "unmount even if it is in use; open files stay readable until they are closed")

	command.RunE = func(_ *cobra.Command, args []string) error { return fsnode.Unmount(args[0], *lazy) }
	return command
}
