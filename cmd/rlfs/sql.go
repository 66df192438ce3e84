package main

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sql [NAME=]ROOT... QUERY",
		Short: "Answer one query at any snapshot, without a mount",
		Long: `Answer one read-only query, in DuckDB's SQL, straight from the lake. It needs no FUSE.

A ROOT may also be a Delta or Iceberg table, or any other lake that rlfs mount takes.
With several roots, a table is root.schema.table; with --union it is schema.table.
SHOW TABLES and information_schema tell what there is. A table may be followed by AT (VERSION => 7), which also takes
a tag or a source's own version, or by AT (TIMESTAMP => '2026-12-25 10:00').`,
		Example: `  rlfs sql lake 'SELECT count(*) FROM orders'
  rlfs sql lake 'FROM orders WHERE id = 42' --snapshot 7 --format json
  rlfs sql lake 'FROM orders EXCEPT ALL FROM orders AT (VERSION => 7)'
  rlfs sql a=lake-a b=lake-b 'FROM a.main.orders JOIN b.main.customers USING (customer)'`,
		Args: cobra.MinimumNArgs(1),
	}

	flags := command.Flags()
	snapshot := flags.String("snapshot", "", "the `SNAPSHOT` to read: "+momentForms+"; with several roots, a number is like a-12,b-40")
	format := oneOf("table", "csv", "json", "jsonl")
	flags.Var(&format, "format", "how to print the rows")
	reader := a.newReaderFlags(flags).withRoots()

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := untilHangup(command.Context())
		defer stop()

		statement := args[len(args)-1]
		if a.json && !flags.Changed("format") {
			format.value = "json"
		}
		if flags.Changed("snapshot") && *snapshot == "" { // as from a variable that was not set
			return fault.Usage.Errorf("--snapshot is empty; leave it out to read the head")
		}

		roots, err := reader.open(ctx, args[:len(args)-1])
		if err != nil {
			return err
		}
		defer roots.Close()
		stopShowing := a.showIntake(roots)
		defer stopShowing()

		return printStream(ctx, func(out *bufio.Writer) error {
			return query.Direct(ctx, roots, statement, *snapshot, reader.memory.bytes(), query.Printed(printer.New(format.value, out)))
		})
	}
	return command
}
