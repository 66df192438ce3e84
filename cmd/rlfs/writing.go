package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

// writerFlags configure a process that is, or may become, a root's writer.
type writerFlags struct {
	*app
	takeover  bool
	memory    budget
	timeout   span
	allowData []string
}

func (a *app) newWriterFlags(flags *pflag.FlagSet) *writerFlags {
	w := &writerFlags{app: a, memory: budget{writer.DefaultMemory}, timeout: span(snapshots.DefaultTimeout)}
	flags.BoolVar(&w.takeover, "takeover", false, "displace the root's running writer")
	flags.Var(&w.memory, "memory", "the writer's budget of memory")
	flags.Var(&w.timeout, "timeout", "how long to keep trying the store")
	flags.StringArrayVar(&w.allowData, "allow-data", nil, "a folder or bucket `PREFIX` outside the root that tables' files may lie under")
	return w
}

func (w *writerFlags) options() writer.Options {
	limitHeap(int64(w.memory.size) / 2) // DuckDB has the rest
	return writer.Options{Takeover: w.takeover, Memory: int64(w.memory.size), Timeout: time.Duration(w.timeout), AllowData: w.allowData, Logger: w.logger}
}

// sessionFlags say how a command finds the root's writer.
type sessionFlags struct {
	*writerFlags
	writer.ConnectOptions
	tokenFile string
}

func (a *app) newSessionFlags(command *cobra.Command) *sessionFlags {
	s, flags := &sessionFlags{}, command.Flags()
	flags.StringVar(&s.Client.Socket, "socket", "", "the `PATH` of the writer's socket, if it is not found by itself")
	flags.StringVar(&s.Client.URL, "writer", "", "the `URL` of a writer on another machine")
	flags.StringVar(&s.tokenFile, "token-file", "", "the `FILE` with that writer's token")
	s.writerFlags = a.newWriterFlags(flags)
	command.MarkFlagsMutuallyExclusive("socket", "writer")
	return s
}

func (s *sessionFlags) namesWriter() bool { return s.Client.Socket != "" || s.Client.URL != "" }

// with runs work on a session with the root's writer.
func (s *sessionFlags) with(ctx context.Context, root string, work func(*writer.Session) error) error {
	connect := func(options writer.ConnectOptions) (*writer.Session, error) {
		return writer.Connect(ctx, root, options)
	}
	return s.through(ctx, connect, work)
}

// through is with, for a command that has a way of its own to connect.
func (s *sessionFlags) through(ctx context.Context, connect func(writer.ConnectOptions) (*writer.Session, error), work func(*writer.Session) error) (err error) {
	s.Options = s.options()
	if onTerminal() {
		s.Client.Progress = s.progress.show
	}
	if s.Client.URL != "" {
		if s.tokenFile == "" {
			return fault.Usage.Errorf("--writer needs --token-file")
		}
		s.Client.Token, err = socket.ReadToken(s.tokenFile)
		if err != nil {
			return err
		}
	}

	session, err := connect(s.ConnectOptions)
	if err != nil {
		return err
	}
	err = work(session)
	if closing := session.Close(ctx); closing != nil { // what was committed stands, so this must not change the exit code
		s.logger.Warn("could not clean up", "error", closing)
	}
	return err
}

func addAuthorFlags(flags *pflag.FlagSet, message, author *string) {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	flags.StringVarP(message, "message", "m", "", "`TEXT` that says why, for the log")
	flags.StringVar(author, "author", name, "the `NAME` of who made the change")
	flags.Lookup("author").DefValue = "" // help reads the same for everyone
}

// commitFlags are those of every command that makes one commit.
type commitFlags struct {
	*sessionFlags
	request    *api.CommitRequest
	ifSnapshot number
}

func (a *app) newCommitFlags(command *cobra.Command) *commitFlags {
	c, flags := &commitFlags{request: &api.CommitRequest{}}, command.Flags()
	addAuthorFlags(flags, &c.request.Message, &c.request.Author)
	flags.Var(&c.ifSnapshot, "if-snapshot", "fail, with exit 3, if the table has changed since this snapshot")
	flags.StringVar(&c.request.IdempotencyKey, "idempotency-key", "", "a `KEY` that makes a retry of this command commit only once")
	flags.BoolVar(&c.request.Reopen, "reopen", false, "allow changes to sealed partitions")
	c.sessionFlags = a.newSessionFlags(command)
	return c
}

// commit sends the request, with send, and prints the outcome.
func (c *commitFlags) commit(ctx context.Context, root string, send func(*writer.Session, *api.CommitRequest) (*api.CommitResponse, error)) error {
	c.request.IfSnapshot = cmp.Or(c.ifSnapshot.value, c.request.IfSnapshot)
	return c.with(ctx, root, func(session *writer.Session) error {
		response, err := send(session, c.request)
		if err != nil {
			return err
		}
		if err := c.report(response); err != nil {
			return fault.Unknown.Errorf("the commit has landed, as snapshot %d, but that cannot be printed: %w", response.Snapshot, errors.Unwrap(err))
		}
		return nil
	})
}

type commitJSON struct {
	Snapshot  int64              `json:"snapshot"`
	Committed bool               `json:"committed"`
	Replayed  bool               `json:"replayed"`
	Oldest    int64              `json:"oldest"`
	Changes   []snapshots.Change `json:"changes"`
	Notices   []string           `json:"notices"`
}

func (c *commitFlags) report(r *api.CommitResponse) error {
	out := commitJSON{r.Snapshot, r.Committed, r.Replayed, r.Oldest, []snapshots.Change{}, allWithFlags(r.Notices)}
	for _, change := range r.Changes {
		out.Changes = append(out.Changes, snapshots.Change{
			Schema: change.Schema, Name: change.Name, Operations: change.Operations,
			RowsInserted: change.RowsInserted, RowsDeleted: change.RowsDeleted, FilesAdded: change.FilesAdded, FilesRemoved: change.FilesRemoved,
		})
	}
	if !c.json {
		c.notify(r.Notices...)
		switch first := c.request.Mutations[0]; {
		case r.Replayed:
			c.notify("this idempotency key has been used for the same request, so nothing was done again")
		case first.GetExpire() != nil:
			c.notify("the oldest snapshot that is kept without a tag is " + (&number{&r.Oldest}).String() + "; rlfs gc frees the space")
		case !r.Committed && first.GetTag() == nil:
			c.notify("nothing changed, so there is no new snapshot")
		}
	}
	return c.result(out, "%d", r.Snapshot)
}

// mutating completes a command whose arguments, after ROOT, make one mutation.
func (a *app) mutating(command *cobra.Command, build func(args []string) (*api.Mutation, error)) *cobra.Command {
	c := a.newCommitFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		mutation, err := build(args[1:])
		if err != nil {
			return err
		}
		c.request.Mutations = []*api.Mutation{mutation}
		return c.commit(command.Context(), args[0], func(session *writer.Session, request *api.CommitRequest) (*api.CommitResponse, error) {
			return session.Commit(command.Context(), request)
		})
	}
	return command
}

// require marks flags that have just been defined as required.
func require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}
