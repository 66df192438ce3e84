package main

import (
	"bufio"
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sql [NAME=]ROOT... QUERY",
		Short: "Answer one query at any snapshot, without a mount",
		Long: `Answer one read-only query, in DuckDB's SQL, straight from the lake. It needs no FUSE.

With several roots, a table is root.schema.table; with --union it is schema.table.`,
		Example: `  rlfs sql lake 'SELECT count(*) FROM orders'
  rlfs sql lake 'FROM orders WHERE id = 42' --snapshot 7 --format json
  rlfs sql a=lake-a b=lake-b 'FROM a.main.orders JOIN b.main.customers USING (customer)'`,
		Args: cobra.MinimumNArgs(1),
	}
	flags, format := command.Flags(), oneOf("table", "csv", "json", "jsonl")
	snapshot := flags.String("snapshot", "", "the snapshot to read: `N`, or with several roots a-12,b-40")
	flags.Var(&format, "format", "how to print the rows")
	r := a.newReaderFlags(flags).withRoots()
	command.RunE = func(command *cobra.Command, args []string) error {
		if a.json && !flags.Changed("format") {
			format.value = "json"
		}
		if flags.Changed("snapshot") && *snapshot == "" { // as from a variable that was not set
			return fault.Usage.Errorf("--snapshot is empty; leave it out to read the head")
		}
		roots, err := r.open(command.Context(), args[:len(args)-1])
		if err != nil {
			return err
		}
		defer roots.Close()
		out := bufio.NewWriter(os.Stdout)
		printer := query.NewPrinter(format.value, out, cell)
		if err = query.Direct(command.Context(), roots, args[len(args)-1], *snapshot, int64(r.memory.size), printer.Output); err == nil {
			err = printer.Finish()
		}
		return cmp.Or(err, out.Flush())
	}
	return command
}
