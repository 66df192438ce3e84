package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) captureCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "capture ROOT TABLE",
		Short: "Stream rows from standard input into a table",
		Long: `Stream JSON lines, or Arrow IPC, from standard input into a table, a batch at a time.

It prints each batch's snapshot once that is committed. With --producer, the position in the feed is
committed with the rows, so replaying the feed after a crash adds each row exactly once.`,
		Example: `  tail -n +1 -F trades.jsonl | rlfs capture lake trades --producer feed-a --roll
  rlfs capture lake trades --rejects bad.jsonl < trades.jsonl`,
		Args: cobra.ExactArgs(2),
	}

	options := &api.CaptureOptions{Read: &api.ReadOptions{}}
	interval := span(250 * time.Millisecond)
	format := oneOf("json", "arrow")
	flags := command.Flags()
	flags.Var(&interval, "interval", "how long a row may wait for its batch")
	flags.StringVar(&options.Producer, "producer", "", "the `NAME` of the feed; its rows that are committed already are skipped")
	flags.Int64Var(&options.From, "from", 0, "how many `ROWS` of the producer's feed come before this input")
	flags.BoolVar(&options.Roll, "roll", false, "seal earlier partitions whenever the first partition key advances")
	rejectsPath := flags.String("rejects", "", "add bad rows to this `FILE` and go on, rather than stop at the first")
	flags.Var(&format, "format", "what the feed is")
	addValueFlags(flags, options.Read)
	addAuthorFlags(flags, &options.Message, &options.Author)
	flags.BoolVar(&options.Reopen, "reopen", false, "allow rows in sealed partitions")
	addBranchFlag(flags, &options.Branch, "commit to the branch of this `NAME`")
	addCheckFlag(flags, &options.Checks)
	connection := a.newSessionFlags(command)
	connection.connectOptions.Share = true

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		options.Table = args[1]
		options.Interval = durationpb.New(max(time.Duration(interval), time.Nanosecond)) // 0 would ask for the writer's default
		options.Arrow = format.value == "arrow"
		options.Reject = *rejectsPath != ""

		run := &captureRun{app: a, options: options}
		if options.Reject {
			rejects, err := os.OpenFile(*rejectsPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
			if err != nil {
				return err
			}
			defer rejects.Close()
			run.rejects = rejects
		}
		return connection.with(ctx, args[0], func(session *writer.Session) error { return run.stream(ctx, session) })
	}
	return command
}

// captureRun sends a feed, and reports what the writer says of it.
type captureRun struct {
	*app
	options *api.CaptureOptions
	// rejects is nil unless bad rows are to be set aside.
	rejects  *os.File
	rejected int64

	// started is set by the writer's first answer, which gives the position that the producer had reached before.
	started  bool
	position int64
}

func (c *captureRun) stream(ctx context.Context, session *writer.Session) error {
	var feed io.Reader = os.Stdin
	if !c.options.Arrow { // a signal ends the feed, and what has been read of it is still committed
		feed = linesUntil(ctx, os.Stdin)
		ctx = context.WithoutCancel(ctx)
	}

	err := session.Capture(ctx, c.options, feed, c.report)
	if c.rejected > 0 { // also after a failure
		c.notify(fmt.Sprintf("%s went to %s", display.Counted(c.rejected, "bad row"), c.rejects.Name()))
	}
	if err != nil && c.started {
		return fmt.Errorf("%w (acknowledged so far: %s of the feed)", err, display.Counted(c.position, "line"))
	}
	return err
}

func (c *captureRun) report(response *api.CaptureResponse) error {
	if len(response.Rejects) > 0 {
		return c.saveRejects(response)
	}

	c.position = response.Position
	if c.started {
		batch := map[string]int64{"snapshot": response.Snapshot, "position": response.Position, "rows": response.Rows}
		return c.result(batch, "%d", response.Snapshot)
	}

	c.started = true
	if c.position > c.options.From && !c.json {
		c.notify(fmt.Sprintf("the producer has committed %s, which will be skipped", display.Counted(c.position, "line")))
	}
	return nil
}

func (c *captureRun) saveRejects(response *api.CaptureResponse) error {
	var lines bytes.Buffer
	for _, reject := range response.Rejects {
		record := map[string]any{"line": reject.Line, "error": withFlags(reject.Error), "text": reject.Text}
		if err := writeJSON(&lines, record); err != nil {
			return err
		}
	}

	c.rejected += int64(len(response.Rejects))
	if _, err := c.rejects.Write(lines.Bytes()); err != nil {
		return err
	}
	_ = c.rejects.Sync() // a pipe cannot be synced
	return nil
}
