package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rlfs/rlfs/internal/engine"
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
  rlfs sql lake 'SELECT city, sum(total) FROM orders GROUP BY city' --format parquet > cities.parquet
  rlfs sql a=lake-a b=lake-b 'FROM a.main.orders JOIN b.main.customers USING (customer)'`,
		Args: cobra.MinimumNArgs(1),
	}

	flags := command.Flags()
	var snapshot moment
	flags.Var(&snapshot, "snapshot", "the snapshot to read: "+momentForms+"; with several roots, a number is like a-12,b-40")
	format := oneOf("table", "csv", "json", "jsonl", "parquet", "arrow", "arrow-file")
	flags.Var(&format, "format", "how to print the rows; arrow is an IPC stream, and arrow-file is Feather")
	reader := a.newReaderFlags(flags).withRoots()

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := untilHangup(command.Context())
		defer stop()

		statement := args[len(args)-1]
		if a.json && !flags.Changed("format") {
			format.value = "json"
		}
		if isBinary(format.value) && term.IsTerminal(int(os.Stdout.Fd())) {
			return fault.Usage.Errorf("--format %s is not for a terminal; send it to a file, with > FILE, or to another program", format.value)
		}

		roots, err := reader.open(ctx, args[:len(args)-1])
		if err != nil {
			return err
		}
		defer roots.Close()
		stopShowing := a.showIntake(roots)
		defer stopShowing()

		return printStream(ctx, func(out *bufio.Writer) error {
			return query.Direct(ctx, roots, statement, string(snapshot), reader.memory.bytes(), outputAs(format.value, out))
		})
	}
	return command
}

func isBinary(format string) bool { return format == "parquet" || strings.HasPrefix(format, "arrow") }

func outputAs(format string, out *bufio.Writer) query.Output {
	switch {
	case format == "parquet":
		return func(s *engine.Session, statement string) error { return s.WriteParquet(statement, out) }
	case isBinary(format):
		return func(s *engine.Session, statement string) error {
			return s.WriteArrow(statement, out, format == "arrow-file")
		}
	default:
		return query.Printed(printer.New(format, out))
	}
}
