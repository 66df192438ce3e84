package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/client"
	"github.com/rlfs/rlfs/writer/internal/presence"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// ConnectOptions say how to find a root's writer, and how to be it if there is none.
type ConnectOptions struct {
	Options
	// Client names the writer, if it has a Socket or a URL.
	Client client.Options
	// Share lets other commands send their work here, rather than wait, if this becomes the writer.
	// It suits a session that lasts long.
	Share bool
	// Create makes the root, without a snapshot, if there is none. An import needs that.
	Create bool
}

// Session is a client of a root's writer, which may be this process.
type Session struct {
	*client.Client
	root    store.Location
	options ConnectOptions
	own     *instance
	turn    *os.File
}

// Connect finds the root's running writer, or else waits its turn and becomes the writer.
func Connect(ctx context.Context, root string, options ConnectOptions) (*Session, error) {
	location, err := store.Parse(root)
	if err != nil {
		return nil, err
	}
	s := &Session{root: location, options: options}
	if options.Client.Socket != "" || options.Client.URL != "" {
		err = s.dial(ctx, options.Client.Socket)
	} else {
		err = s.find(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

// greeting is how long a writer has to answer before it is taken to be stopped.
const greeting = 10 * time.Second

func (s *Session) dial(ctx context.Context, path string) (err error) {
	options := s.options.Client
	if options.Socket = path; s.Client != nil {
		s.Client.Close()
	}
	if s.Client, err = client.New(options); err != nil || s.own != nil {
		return err
	}
	hello, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	status, err := s.Status(hello)
	switch {
	case err != nil && hello.Err() != nil && ctx.Err() == nil:
		return fault.Fenced.Errorf("another writer is live but does not answer on %s; it may be stopped, and ‹takeover› displaces it", cmp.Or(path, options.URL))
	case err == nil && status.Root != s.root.String():
		return fault.Usage.Errorf("that is the writer of %s, not of %s", status.Root, s.root)
	}
	return err
}

func (s *Session) find(ctx context.Context) error {
	usual, err := defaultSocket(s.root)
	if err != nil {
		return err
	}
	r := role{create: s.options.Create}
	if s.options.Share {
		r.endpoint.Socket = usual
	}
	// A writer that is starting or stopping holds the root for a moment without answering.
	for tries, began := 0, time.Now(); ; tries++ {
		if !s.options.Takeover && socket.Answers(ctx, usual) {
			if err := s.dial(ctx, usual); err == nil || time.Since(began) > greeting {
				return err
			}
		}
		if s.options.Takeover || s.takeTurn() {
			s.own, err = start(ctx, s.root, s.options.Options, r)
			if err == nil {
				if s.options.Share {
					s.giveTurn()
				}
				return s.dial(ctx, s.own.server.Path())
			}
			s.giveTurn()
			live, isLive := errors.AsType[service.LiveError](err)
			if !isLive || !presence.IsHere(live.Writer) || time.Since(began) > greeting {
				return err
			}
			if socket.Answers(ctx, live.Writer.Socket) && s.dial(ctx, live.Writer.Socket) == nil {
				return nil
			}
		} else {
			began = time.Now()
		}
		if !store.Backoff(ctx, min(tries, 2)) {
			return fmt.Errorf("waiting for the writer of %s: %w", s.root, context.Cause(ctx))
		}
	}
}

// takeTurn reports whether no other command of this user's is the root's writer. The log would keep
// them in turn too, but at the cost of polling the store.
func (s *Session) takeTurn() bool {
	path, err := socket.RuntimePath(s.root.Identity(), ".lock")
	if err == nil {
		s.turn, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err == nil && errors.Is(syscall.Flock(int(s.turn.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		s.turn.Close()
		s.turn = nil
		return false
	}
	return true
}

func (s *Session) giveTurn() {
	if s.turn != nil {
		_ = os.Remove(s.turn.Name()) // two holders of a lock would only meet again at the log
		s.turn.Close()
		s.turn = nil
	}
}

// Close ends the session, and its writer if that is this process.
func (s *Session) Close(ctx context.Context) (err error) {
	if s.Client != nil {
		s.Client.Close()
	}
	if s.own != nil {
		err = s.own.stop(ctx)
	}
	s.giveTurn()
	return err
}
