package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) holdersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "holders ROOT TABLE --where SQL",
		Short: "Say which snapshot, tag, branch or clone still holds some rows",
		Long: `Say where a root still holds the rows of a table that match a condition: at the head, in the history, under a tag, on
a branch, in a clone, or in files that gc has yet to delete. It exits 0 only if nothing does, and changes nothing.

It does not look at other tables into which a query has copied the rows; ask about each of those.`,
		Example: `  rlfs holders lake customers --where 'id = 42'`,
		Args:    cobra.ExactArgs(2),
	}

	where := command.Flags().String("where", "", "which rows, in DuckDB's `SQL`")
	require(command, "where")
	reader := a.newReaderFlags(command.Flags())
	command.Flags().Lookup("branch").Usage = "take the table and its columns from the branch of this `NAME`; every branch is searched in any case"

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		roots, err := reader.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()

		found, err := writer.FindRowHolders(ctx, roots.All()[0], args[1], *where, reader.memory.bytes())
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return a.result([]writer.RowHolder{}, "no snapshot, tag, branch or clone holds those rows")
		}

		lines := make([]string, len(found))
		for i, holder := range found {
			lines[i] = display.Line(holder.String())
		}
		if err := a.result(found, "%s", strings.Join(lines, "\n")); err != nil {
			return err
		}
		return fmt.Errorf("the rows are not erased yet, for %s", display.Counted(int64(len(found)), "reason"))
	}
	return command
}
