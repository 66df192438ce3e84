package main

import (
	"context"
	"errors"
	"os"
	"os/user"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

// commitFlags are those of every command that makes one commit.
type commitFlags struct {
	*sessionFlags
	request    *api.CommitRequest
	ifSnapshot moment
	// blanks are filled in once there is a session.
	blanks []blank
}

// blank is a field of a request, and the snapshot whose number belongs there.
type blank struct {
	field *int64
	moment
}

// fill notes a blank, and returns its field.
func (c *commitFlags) fill(field *int64, with moment) *int64 {
	c.blanks = append(c.blanks, blank{field: field, moment: with})
	return field
}

func (c *commitFlags) fillBlanks(ctx context.Context, session *writer.Session) error {
	for _, b := range c.blanks {
		number, err := b.resolveIn(ctx, session, c.request.Branch)
		if err != nil {
			return err
		}
		*b.field = number
	}
	return nil
}

func (a *app) newCommitFlags(command *cobra.Command) *commitFlags {
	c := a.newMainLineFlags(command)
	addBranchFlag(command.Flags(), &c.request.Branch, "commit to the branch of this `NAME`")
	return c
}

// newMainLineFlags is for a command that is about a branch, and so is never run on one.
func (a *app) newMainLineFlags(command *cobra.Command) *commitFlags {
	c := &commitFlags{request: &api.CommitRequest{}}
	flags := command.Flags()
	addAuthorFlags(flags, &c.request.Message, &c.request.Author)
	flags.Var(&c.ifSnapshot, "if-snapshot", "fail, with exit 3, if the table has changed since this snapshot")
	flags.StringVar(&c.request.IdempotencyKey, "idempotency-key", "", "a `KEY` that makes a retry of this command commit only once")
	flags.BoolVar(&c.request.Reopen, "reopen", false, "allow changes to sealed partitions")
	addCheckFlag(flags, &c.request.Checks)
	c.sessionFlags = a.newSessionFlags(command)
	return c
}

func addAuthorFlags(flags *pflag.FlagSet, message, author *string) {
	flags.StringVarP(message, "message", "m", "", "`TEXT` that says why, for the log")
	flags.StringVar(author, "author", userName(), "the `NAME` of who made the change")
	flags.Lookup("author").DefValue = "" // help reads the same for everyone
}

func addCheckFlag(flags *pflag.FlagSet, checks *[]string) {
	flags.StringArrayVar(checks, "check", nil, "commit only if this `SQL`, over the lake as it would be, returns no row; may be repeated")
}

func userName() string {
	current, err := user.Current()
	if err != nil {
		return os.Getenv("USER")
	}
	return current.Username
}

// mutating completes a command whose arguments, after ROOT, make one mutation.
func (a *app) mutating(command *cobra.Command, build func(args []string) (*api.Mutation, error)) *cobra.Command {
	return a.newCommitFlags(command).mutating(command, build)
}

// mutating is the same, for a command that has made its flags so as to leave blanks.
func (c *commitFlags) mutating(command *cobra.Command, build func(args []string) (*api.Mutation, error)) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		mutation, err := build(args[1:])
		if err != nil {
			return err
		}
		c.request.Mutations = []*api.Mutation{mutation}
		return c.send(command.Context(), args[0])
	}
	return command
}

// openToList is for a command that, without more arguments, only reads, and so needs no writer.
func (c *commitFlags) openToList(ctx context.Context, root string) (*snapshots.Roots, error) {
	reader := c.newReaderFlags(&pflag.FlagSet{})
	reader.timeout = c.timeout
	reader.options.Branch = c.request.Branch
	return reader.open(ctx, []string{root})
}

// send commits the request, and prints the outcome.
func (c *commitFlags) send(ctx context.Context, root string) error {
	return c.sendWith(ctx, root, func(session *writer.Session) (*api.CommitResponse, error) {
		return session.Commit(ctx, c.request)
	})
}

// sendWith is send for a command that needs the session to complete its request, and so commits that itself.
func (c *commitFlags) sendWith(ctx context.Context, root string, commit func(*writer.Session) (*api.CommitResponse, error)) error {
	if c.ifSnapshot != "" {
		c.request.IfSnapshot = c.fill(new(int64), c.ifSnapshot)
	}

	return c.with(ctx, root, func(session *writer.Session) error {
		if err := c.fillBlanks(ctx, session); err != nil {
			return err
		}
		response, err := commit(session)
		if err != nil {
			return err
		}
		if err := c.report(response); err != nil {
			cause := errors.Unwrap(err) // without "write /dev/stdout"
			return fault.Unknown.Errorf("the commit has landed, as snapshot %d, but that cannot be printed: %w", response.Snapshot, cause)
		}
		return nil
	})
}

func (c *commitFlags) report(response *api.CommitResponse) error {
	if !c.json {
		c.notify(response.Notices...)
		c.notify(remarksOn(c.request, response)...)
	}
	return c.result(newCommitJSON(response), "%d", response.Snapshot)
}

// remarksOn says what a snapshot's number alone does not tell of a commit.
func remarksOn(request *api.CommitRequest, response *api.CommitResponse) []string {
	first := request.Mutations[0]
	switch {
	case response.Replayed:
		return []string{"this idempotency key has been used for the same request, so nothing was done again"}
	case first.GetExpire() != nil:
		return remarksOnExpiry(request, response)
	case request.DryRun:
		return []string{"this would work, but was a dry run"}
	case !response.Committed && first.GetTag() == nil && first.GetBranch() == nil: // those never make a snapshot
		return []string{"nothing changed, so there is no new snapshot"}
	}
	return nil
}

type commitJSON struct {
	Snapshot  int64              `json:"snapshot"`
	Committed bool               `json:"committed"`
	Replayed  bool               `json:"replayed"`
	Oldest    int64              `json:"oldest"`
	Changes   []snapshots.Change `json:"changes"`
	Notices   []string           `json:"notices"`
	Expired   []expiryJSON       `json:"expired,omitempty"`
	// Freeable is set by a dry run of an expiry.
	Freeable *amount `json:"freeable,omitempty"`
}

func newCommitJSON(response *api.CommitResponse) commitJSON {
	changes := make([]snapshots.Change, len(response.Changes))
	for i, change := range response.Changes {
		changes[i] = snapshots.ChangeOf(change)
		changes[i].Read = snapshots.ReadingOf(change.ReadSnapshot, change.ReadTables)
	}

	result := commitJSON{
		Snapshot:  response.Snapshot,
		Committed: response.Committed,
		Replayed:  response.Replayed,
		Oldest:    response.Oldest,
		Changes:   changes,
		Notices:   allWithFlags(response.Notices),
	}
	for _, expiry := range response.Expired {
		result.Expired = append(result.Expired, expiryJSON{Table: expiry.Table, First: expiry.First, Last: expiry.Last})
	}
	if response.Freeable != nil {
		result.Freeable = new(amountOf(response.Freeable))
	}
	return result
}
