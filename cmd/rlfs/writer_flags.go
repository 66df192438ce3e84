package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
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
	w := &writerFlags{app: a, memory: budget{writer.DefaultMemory}}
	flags.BoolVar(&w.takeover, "takeover", false, "displace the root's running writer")
	flags.Var(&w.memory, "memory", "the writer's budget of memory")
	addTimeoutFlag(flags, &w.timeout)
	addAllowDataFlag(flags, &w.allowData)
	return w
}

// writerOptions are what the flags say. It also holds Go's heap to half of the budget, since DuckDB has the rest.
func (w *writerFlags) writerOptions() writer.Options {
	limitHeap(w.memory.bytes() / 2)
	return writer.Options{
		Takeover:  w.takeover,
		Memory:    w.memory.bytes(),
		Timeout:   time.Duration(w.timeout),
		AllowData: w.allowData,
		Logger:    w.logger,
	}
}

// sessionFlags say how a command finds the root's writer.
type sessionFlags struct {
	*writerFlags
	connectOptions writer.ConnectOptions
	tokenFile      string
}

func (a *app) newSessionFlags(command *cobra.Command) *sessionFlags {
	s := &sessionFlags{}
	flags := command.Flags()
	flags.StringVar(&s.connectOptions.Client.Socket, "socket", "", "the `PATH` of the writer's socket, if it is not found by itself")
	flags.StringVar(&s.connectOptions.Client.URL, "writer", "", "the `URL` of a writer on another machine")
	flags.StringVar(&s.tokenFile, "token-file", "", "the `FILE` with that writer's token")
	s.writerFlags = a.newWriterFlags(flags)
	command.MarkFlagsMutuallyExclusive("socket", "writer")
	return s
}

func (s *sessionFlags) namesWriter() bool {
	return s.connectOptions.Client.Socket != "" || s.connectOptions.Client.URL != ""
}

// connector opens a session with a root's writer.
type connector func(writer.ConnectOptions) (*writer.Session, error)

// with runs work on a session with the root's writer.
func (s *sessionFlags) with(ctx context.Context, root string, work func(*writer.Session) error) error {
	if err := refuseMountPoint(root); err != nil {
		return err
	}
	connect := func(options writer.ConnectOptions) (*writer.Session, error) {
		return writer.Connect(ctx, root, options)
	}
	return s.through(ctx, connect, work)
}

// through runs work on a session, for a command that has a way of its own to connect.
func (s *sessionFlags) through(ctx context.Context, connect connector, work func(*writer.Session) error) error {
	options, err := s.sessionOptions()
	if err != nil {
		return err
	}
	session, err := connect(options)
	if err != nil {
		return err
	}

	workErr := work(session)
	if err := session.Close(ctx); err != nil { // what was committed stands, so this must not change the exit code
		s.logger.Warn("could not clean up", "error", err)
	}
	return workErr
}

func (s *sessionFlags) sessionOptions() (writer.ConnectOptions, error) {
	options := s.connectOptions
	options.Options = s.writerOptions()
	if onTerminal() {
		options.Client.Progress = s.progress.show
	}
	if options.Client.URL == "" {
		return options, nil
	}

	if s.tokenFile == "" {
		return writer.ConnectOptions{}, fault.Usage.Errorf("--writer needs --token-file")
	}
	token, err := socket.ReadToken(s.tokenFile)
	if err != nil {
		return writer.ConnectOptions{}, err
	}
	options.Client.Token = token
	return options, nil
}
