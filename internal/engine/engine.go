// Package engine runs DuckDB, and is the only package that links it.
//
// An engine is sealed: it loads no extension, reads and writes only the folders it was given, and its
// settings cannot be changed by a query. SQL from users passes through Parse first, which refuses
// every way of naming a file.
package engine

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Options configure an Engine.
type Options struct {
	// Dirs are the folders that queries may use. What does not fit in memory spills to the first.
	Dirs   []string
	Memory int64
	// MemorySetting says how a user sets Memory, if they can, for messages.
	MemorySetting string
	// Pool, if set, bounds the connections and keeps them open. Otherwise each session is new.
	Pool int
	// RetryAlone makes work that runs out of memory run once more, with the engine to itself. Its sessions
	// must then never wait for one another.
	RetryAlone bool
	// WithoutOptimizers names optimizers to turn off.
	WithoutOptimizers []string
}

// Engine is a DuckDB instance, started on first use. It is safe for concurrent use.
type Engine struct {
	options Options
	// room serves RetryAlone: an ordinary session holds one unit, and a session that runs alone holds all of it.
	room *semaphore.Weighted

	// mu guards the fields below, and the users of every instance.
	mu      sync.Mutex
	current *instance
	// started counts the instances so far.
	started int
	closed  bool
}

// instance is one life of DuckDB. An internal error, which a corrupt file can cause, invalidates it for all
// its sessions. It is then retired: new sessions get another, and it closes when its last user has left.
type instance struct {
	*pool
	generation int
	users      int
}

// New returns an engine.
func New(options Options) *Engine {
	return &Engine{options: options, room: semaphore.NewWeighted(wholeRoom)}
}

// With runs work on a connection of its own. Work must be safe to repeat: it is run once more if another
// session's failure takes the instance down meanwhile, and for RetryAlone.
func (e *Engine) With(ctx context.Context, work func(*Session) error) error {
	if e.options.RetryAlone {
		return e.runOrRetryAlone(ctx, work)
	}
	return e.run(ctx, work)
}

func (e *Engine) run(ctx context.Context, work func(*Session) error) error {
	wasBystander, err := e.runOnce(ctx, work)
	if wasBystander {
		_, err = e.runOnce(ctx, work)
	}
	return err
}

// runOnce also reports whether another session's failure took the instance down under the work.
func (e *Engine) runOnce(ctx context.Context, work func(*Session) error) (wasBystander bool, err error) {
	used, err := e.acquire(ctx)
	if err != nil {
		return false, err
	}
	session := &Session{
		Generation:    used.generation,
		ctx:           ctx,
		db:            used.db,
		memory:        e.options.Memory,
		memorySetting: e.options.MemorySetting,
		dir:           e.options.Dirs[0],
	}
	defer func() { e.release(used, session.invalidated) }()

	session.conn, err = used.borrow(ctx)
	if err != nil {
		return false, err
	}
	defer used.giveBack(session.conn)
	defer func() { session.streams.close() }()

	err = work(session)
	return session.bystander, err
}

// acquire returns the current instance, started if need be, and counts the caller as one of its users.
func (e *Engine) acquire(ctx context.Context) (*instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("the engine has stopped")
	}

	if e.current == nil {
		e.started++
		db, err := openSealed(context.WithoutCancel(ctx), e.options, e.started)
		if err != nil {
			return nil, err
		}
		e.current = &instance{pool: newPool(db, e.options.Pool), generation: e.started}
	}

	e.current.users++
	return e.current, nil
}

func (e *Engine) release(used *instance, invalidated bool) {
	e.mu.Lock()
	defer e.mu.Unlock()

	used.users--
	if invalidated && e.current == used {
		e.current = nil
	}

	isRetired := used != e.current
	if isRetired && used.users == 0 {
		used.close()
	}
}

// Generation is that of the next session.
func (e *Engine) Generation() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current == nil {
		return e.started + 1
	}
	return e.current.generation
}

// Close stops the engine once its sessions have ended. It does not wait for them.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()

	e.closed = true
	if e.current != nil && e.current.users == 0 {
		e.current.close()
	}
	e.current = nil
}

// Version is DuckDB's.
func Version(ctx context.Context) (string, error) {
	db, err := openDuckDB()
	if err != nil {
		return "", err
	}
	defer db.Close()

	var version string
	if err := db.QueryRowContext(ctx, "SELECT version()").Scan(&version); err != nil {
		return "", err
	}
	return version, nil
}
