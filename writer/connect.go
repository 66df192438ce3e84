package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// own is the writer, if that is this process.
	own  *instance
	turn turn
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

// dial makes this a session of another process's writer, on a socket or else at the options' URL.
func (s *Session) dial(ctx context.Context, path string) (err error) {
	s.closeClient()
	options := s.options.Client
	options.Socket = path
	s.Client, err = client.New(options)
	if err != nil {
		return err
	}

	hello, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	status, err := s.Status(hello)
	timedOut := hello.Err() != nil && ctx.Err() == nil
	if err != nil && timedOut {
		return fault.Fenced.Errorf("another writer is live but does not answer on %s; it may be stopped, and ‹takeover› displaces it", cmp.Or(path, options.URL))
	}
	if err != nil {
		return err
	}
	if status.Root != s.root.String() {
		return fault.Usage.Errorf("that is the writer of %s, not of %s", status.Root, s.root)
	}
	return nil
}

// errTryAgain means that the root's writer cannot be reached or displaced just now.
var errTryAgain = errors.New("the root is not free yet")

// search is one look for a root's writer.
type search struct {
	*Session
	// usual is the socket on which a writer of the root listens by default.
	usual string
	// began is when the search started, or last had to wait its turn.
	began time.Time
}

func (s *Session) find(ctx context.Context) error {
	usual, err := defaultSocket(s.root)
	if err != nil {
		return err
	}

	search := &search{Session: s, usual: usual, began: time.Now()}
	for tries := 0; ; tries++ {
		err := search.try(ctx)
		if !errors.Is(err, errTryAgain) {
			return err
		}
		if !store.Backoff(ctx, min(tries, 2)) {
			return fmt.Errorf("waiting for the writer of %s: %w", s.root, context.Cause(ctx))
		}
	}
}

// isPatient reports whether a failure may still pass. A writer that is starting or stopping holds the
// root for a moment without answering.
func (s *search) isPatient() bool { return time.Since(s.began) <= greeting }

// try joins the root's writer, or becomes it, or else returns errTryAgain.
func (s *search) try(ctx context.Context) error {
	if s.options.Takeover {
		return s.becomeWriter(ctx)
	}

	if socket.Answers(ctx, s.usual) {
		err := s.dial(ctx, s.usual)
		if err == nil || !s.isPatient() {
			return err
		}
	}

	isOurTurn := s.turn.tryLock(s.root)
	if !isOurTurn {
		s.began = time.Now()
		return errTryAgain
	}
	err := s.becomeWriter(ctx)
	live, isLive := errors.AsType[service.LiveError](err)
	if !isLive || !presence.IsHere(live.Writer) || !s.isPatient() {
		return err
	}

	// The log has told of a writer on this machine, and where it listens.
	if !socket.Answers(ctx, live.Writer.Socket) {
		return errTryAgain
	}
	if err := s.dial(ctx, live.Writer.Socket); err != nil {
		return errTryAgain
	}
	return nil
}

func (s *search) becomeWriter(ctx context.Context) (err error) {
	r := role{create: s.options.Create}
	if s.options.Share {
		r.endpoint.Socket = s.usual
	}
	s.own, err = start(ctx, s.root, s.options.Options, r)
	if err != nil {
		s.turn.unlock()
		return err
	}
	if s.options.Share { // the other commands can now find the socket
		s.turn.unlock()
	}

	s.closeClient()
	options := s.options.Client
	options.Socket = s.own.server.Path()
	s.Client, err = client.NewInProcess(options, s.own.Upload)
	return err
}

func (s *Session) closeClient() {
	if s.Client != nil {
		s.Client.Close()
	}
}

// Close ends the session, and its writer if that is this process.
func (s *Session) Close(ctx context.Context) error {
	defer s.turn.unlock()
	s.closeClient()
	if s.own == nil {
		return nil
	}
	return s.own.stop(ctx)
}
