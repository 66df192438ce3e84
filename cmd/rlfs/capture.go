package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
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
	options, flags := &api.CaptureOptions{Read: &api.ReadOptions{}}, command.Flags()
	interval, format := span(250*time.Millisecond), oneOf("json", "arrow")
	flags.Var(&interval, "interval", "how long a row may wait for its batch")
	flags.StringVar(&options.Producer, "producer", "", "the `NAME` of the feed; its rows that are committed already are skipped")
	flags.Int64Var(&options.From, "from", 0, "how many `ROWS` of the producer's feed come before this input")
	flags.BoolVar(&options.Roll, "roll", false, "seal earlier partitions whenever the first partition key advances")
	rejectsPath := flags.String("rejects", "", "add bad rows to this `FILE` and go on, rather than stop at the first")
	flags.Var(&format, "format", "what the feed is")
	addValueFlags(flags, options.Read)
	addAuthorFlags(flags, &options.Message, &options.Author)
	flags.BoolVar(&options.Reopen, "reopen", false, "allow rows in sealed partitions")
	s := a.newSessionFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options.Table, options.Interval = args[1], durationpb.New(max(time.Duration(interval), 1))
		options.Arrow, options.Reject, s.Share = format.value == "arrow", *rejectsPath != "", true
		acks := &acknowledgements{app: a, from: options.From}
		if options.Reject {
			if acks.rejects, err = os.OpenFile(*rejectsPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
				return err
			}
			defer acks.rejects.Close()
		}
		return s.with(command.Context(), args[0], func(session *writer.Session) error {
			ctx, feed := command.Context(), io.Reader(os.Stdin)
			if !options.Arrow { // a signal ends the feed, and what has been read of it is still committed
				ctx, feed = context.WithoutCancel(ctx), linesUntil(ctx, os.Stdin)
			}
			err := session.Capture(ctx, options, feed, acks.take)
			if acks.rejected > 0 {
				a.notify(fmt.Sprintf("%s went to %s", counted(acks.rejected, "bad row"), *rejectsPath))
			}
			if err != nil && acks.started {
				return fmt.Errorf("%w (acknowledged so far: %s of the feed)", err, counted(acks.position, "line"))
			}
			return err
		})
	}
	return command
}

// acknowledgements reports what the writer says of a feed.
type acknowledgements struct {
	*app
	rejects                  *os.File
	started                  bool
	from, position, rejected int64
}

func (a *acknowledgements) take(response *api.CaptureResponse) error {
	if len(response.Rejects) > 0 {
		var lines bytes.Buffer
		for _, reject := range response.Rejects {
			_ = writeJSON(&lines, map[string]any{"line": reject.Line, "error": withFlags(reject.Error), "text": reject.Text}) // strings and a number
		}
		a.rejected += int64(len(response.Rejects))
		_, err := a.rejects.Write(lines.Bytes())
		if err == nil {
			_ = a.rejects.Sync() // a pipe cannot be synced
		}
		return err
	}
	if a.position = response.Position; !a.started {
		if a.started = true; a.position > a.from && !a.json {
			a.notify(fmt.Sprintf("the producer has committed %s, which will be skipped", counted(a.position, "line")))
		}
		return nil
	}
	return a.result(map[string]int64{"snapshot": response.Snapshot, "position": response.Position, "rows": response.Rows}, "%d", response.Snapshot)
}

// linesUntil is a feed that ends with ctx, between two lines unless one is very long.
func linesUntil(ctx context.Context, feed io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.Close() })
	go func() {
		buffer := make([]byte, 0, 256<<10)
		for {
			n, err := feed.Read(buffer[len(buffer):cap(buffer)])
			buffer = buffer[:len(buffer)+n]
			whole := bytes.LastIndexByte(buffer, '\n') + 1
			if errors.Is(err, io.EOF) || whole == 0 && len(buffer) == cap(buffer) {
				whole = len(buffer)
			}
			if _, closed := in.Write(buffer[:whole]); err != nil || closed != nil {
				in.CloseWithError(err)
				return
			}
			buffer = buffer[:copy(buffer, buffer[whole:])]
		}
	}()
	return out
}
