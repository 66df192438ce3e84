package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
)

// The kinds of error that a writer sends, to be tested with errors.Is. After any but ErrUnknown, nothing
// has been committed.
var (
	// ErrUsage means that the request is malformed.
	ErrUsage = fault.ErrUsage
	// ErrInvalid means that the request is well formed, but its input does not fit.
	ErrInvalid = fault.ErrInvalid
	// ErrNotFound means that something which the request names does not exist. Such an error also matches
	// fs.ErrNotExist, but so does a missing socket, so test for this one.
	ErrNotFound = fault.ErrNotFound
	// ErrConflict means that the request was refused because of what the lake has come to hold.
	ErrConflict = fault.ErrConflict
	// ErrFenced means that another writer has the root.
	ErrFenced = fault.ErrFenced
	// ErrUnknown means that the commit may or may not have landed.
	ErrUnknown = fault.ErrUnknown
)

// IsConflict reports whether a request was refused because of what the lake has come to hold.
func IsConflict(err error) bool { return fault.Conflict.Is(err) }

// IsFenced reports whether another writer has the root.
func IsFenced(err error) bool { return fault.Fenced.Is(err) }

// IsUnknown reports whether a commit may have landed despite the error.
func IsUnknown(err error) bool { return fault.Unknown.Is(err) }

// These mark a call that has ended with no word from the writer, which may have acted on it all the same.
var (
	errUnanswered = errors.New("did not answer")
	errGivenUp    = errors.New("the call was given up")
)

// explain turns the error of a call into the one that the writer sent, or else into errUnanswered.
func (c *Client) explain(err error) error {
	sent, answered := socket.FromWire(err)
	if answered {
		return sent
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("the writer at %s %w: %w", cmp.Or(c.options.Socket, c.base), errUnanswered, err)
}

// explainWithin is explain for a call whose context may have ended, which is then the reason for its failure.
// That is the writer's fault only if it fell silent, or outlasted the caller's deadline.
func (c *Client) explainWithin(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return c.explain(err)
	}

	cause := context.Cause(ctx)
	if errors.Is(cause, errSilent) || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return c.explain(cause)
	}
	return fmt.Errorf("%w: %w", errGivenUp, cause)
}

// mayHaveLanded reports whether the writer may have made a commit whose call has failed.
func mayHaveLanded(err error) bool {
	if IsUnknown(err) || errors.Is(err, errGivenUp) {
		return true
	}
	failed, ok := errors.AsType[*net.OpError](err)
	neverSent := ok && failed.Op == "dial"
	return errors.Is(err, errUnanswered) && !neverSent
}
