package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status ROOT",
		Short: "Show the head, the writer, sizes, and what compact and gc would gain",
		Example: `  rlfs status lake
  rlfs status lake --json | jq .head`,
		Args: cobra.ExactArgs(1),
	}

	var timeout span
	addTimeoutFlag(command.Flags(), &timeout)
	var branch string
	addBranchFlag(command.Flags(), &branch, "show the head and the tables of the branch of this `NAME`")

	command.RunE = func(command *cobra.Command, args []string) error {
		root, err := rootBehind(args[0])
		if err != nil {
			return err
		}
		options := writer.Options{Timeout: time.Duration(timeout), Logger: a.logger}
		status, err := writer.InspectBranch(command.Context(), root, branch, options)
		if err != nil {
			return err
		}
		return a.result(statusJSON{Status: status, GC: newFreedJSON(status.Collectable)}, "%s", statusText(status))
	}
	return command
}

type statusJSON struct {
	*writer.Status
	GC freedJSON `json:"gc"`
}

func statusText(s *writer.Status) string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "root\t%s (format %d)\n", display.Line(s.Root), s.Format)
	fmt.Fprintf(out, "head\t%d, %s\n", s.Head, humanize.Time(s.HeadTime))
	fmt.Fprintf(out, "oldest\t%d, and %s\n", s.Oldest, display.Counted(int64(len(s.Tags)), "tag"))
	if len(s.Branches) > 0 {
		fmt.Fprintf(out, "branches\t%s\n", display.Line(strings.Join(s.Branches, ", ")))
	}
	fmt.Fprintf(out, "writer\t%s\n", writerText(s.Writer))
	fmt.Fprintf(out, "data\t%s for all kept snapshots, and %s adopted in place\n", display.Bytes(s.StoredBytes), display.Bytes(s.AdoptedBytes))
	fmt.Fprintf(out, "catalog\t%s\n", display.Bytes(s.CatalogBytes))
	fmt.Fprintf(out, "gc\twould free %s now\n", newFreedJSON(s.Collectable).amount)

	if len(s.Tables) > 0 {
		fmt.Fprint(out, "\nTABLE\tROWS\tFILES\tSIZE\tCOMPACT WOULD\n")
	}
	for _, t := range s.Tables {
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", display.Line(t.Table), humanize.Comma(t.Rows), humanize.Comma(t.Files), display.Bytes(t.Bytes), gainsText(t))
	}

	out.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// gainsText says what compaction would do for a table.
func gainsText(t writer.TableStatus) string {
	var gains []string
	if t.FilesAfterCompaction < t.Files {
		gains = append(gains, "leave "+display.Counted(t.FilesAfterCompaction, "file"))
	}
	if t.StraddlingFiles > 0 {
		gains = append(gains, "split "+display.Counted(t.StraddlingFiles, "file"))
	}
	if t.DeadBytes > 0 {
		gains = append(gains, "release "+display.Bytes(t.DeadBytes))
	}

	if len(gains) == 0 {
		return "gain nothing"
	}
	return strings.Join(gains, ", ")
}

func writerText(w *writer.Holder) string {
	switch {
	case w == nil:
		return "none"
	case !w.Live:
		return fmt.Sprintf("none: process %d on %s was last seen %s, and the next writer takes over", w.PID, display.Line(w.Host), humanize.Time(w.LastSeen))
	case w.Socket == "":
		return fmt.Sprintf("one command, process %d on %s", w.PID, display.Line(w.Host))
	}
	return fmt.Sprintf("process %d on %s, with the socket %s", w.PID, display.Line(w.Host), display.Line(w.Socket))
}
