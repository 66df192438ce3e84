// Package engine runs DuckDB, and is the only package that links it.
//
// An engine is sealed: it loads no extension, reads and writes only the folders it was given, and its
// settings cannot be changed by a query. SQL from users passes through Parse first, which refuses
// every way of naming a file.
package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"golang.org/x/sync/semaphore"
)

// Options configure an Engine.
type Options struct {
	// Dirs are the folders that queries may use. The first takes what does not fit in memory.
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
	// room is shared by the sessions, unless one takes it all.
	room *semaphore.Weighted

	mu      sync.Mutex
	current *instance
	started int
	closed  bool
}

type instance struct {
	*pool
	generation int
	users      int
}

// New returns an engine.
func New(options Options) *Engine {
	return &Engine{options: options, room: semaphore.NewWeighted(wholeRoom)}
}

// mostOpenOutputs is how many partitions' files one query may have open, of the few that the system may allow.
func mostOpenOutputs() uint64 {
	const usual = 100
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return usual
	}
	return min(max(limit.Cur/8, 1), usual)
}

func (e *Engine) start(ctx context.Context) (*sql.DB, error) {
	db, err := openDuckDB()
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, dir := range e.options.Dirs {
		// DuckDB checks a pattern against this list as it is spelt, before it finds the files.
		dirs = append(dirs, names.Literal(dir+"/"), names.Literal(names.Glob(dir)+"/"))
	}
	settings := []string{
		"TimeZone = 'UTC'", "Calendar = 'gregorian'", fmt.Sprintf("memory_limit = '%dB'", max(e.options.Memory, 64<<20)),
		"temp_directory = " + names.Literal(fmt.Sprint(e.options.Dirs[0], "/spill-", e.started)),
		"disabled_optimizers = " + names.Literal(strings.Join(e.options.WithoutOptimizers, ",")),
		"enable_geoparquet_conversion = false", "enable_external_file_cache = false", "allocator_background_threads = true",
		"read_ahead_depth = 0", // its files are local, and reading ahead keeps many of them open
		fmt.Sprint("partitioned_write_max_open_files = ", mostOpenOutputs()),
		"allowed_directories = [" + strings.Join(dirs, ", ") + "]", "enable_external_access = false",
		"allowed_configs = ['threads']", "lock_configuration = true",
	}
	if _, err = db.ExecContext(ctx, "SET GLOBAL "+strings.Join(settings, "; SET GLOBAL ")); err == nil {
		err = registerFunctions(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), db.Close())
	}
	return db, nil
}

func (e *Engine) acquire(ctx context.Context) (*instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("the engine has stopped")
	}
	if e.current == nil {
		e.started++
		db, err := e.start(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		e.current = &instance{pool: newPool(db, e.options.Pool), generation: e.started}
	}
	e.current.users++
	return e.current, nil
}

// release retires an instance that an internal error has invalidated, as a corrupt file can cause.
func (e *Engine) release(used *instance, invalidated bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if used.users--; invalidated && e.current == used {
		e.current = nil
	}
	if used != e.current && used.users == 0 {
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

// Close stops the engine once its sessions have ended.
func (e *Engine) Close() {
	e.mu.Lock()
	used := e.current
	if e.closed = true; used != nil {
		used.users++
	}
	e.mu.Unlock()
	if used != nil {
		e.release(used, true)
	}
}

// Session is one connection. Its temporary tables are its own.
type Session struct {
	// Generation changes when the engine has had to start afresh, with nothing attached.
	Generation int
	// Alone is set if the work has run out of memory before, and now has all of it, and one thread.
	Alone bool

	ctx           context.Context
	conn          *connection
	memorySetting string
	invalidated   bool
	bystander     bool
}

// With runs work on a connection of its own. Work must be safe to repeat: it is run once more if another
// session's failure takes the instance down meanwhile, and for RetryAlone.
func (e *Engine) With(ctx context.Context, work func(*Session) error) error {
	if !e.options.RetryAlone {
		return e.run(ctx, work)
	}
	err := e.inRoom(ctx, 1, work)
	if !errors.Is(err, ErrMemory) {
		return err
	}
	return e.inRoom(ctx, wholeRoom, func(s *Session) error { return s.Frugally(func() error { return work(s) }) })
}

func (e *Engine) run(ctx context.Context, work func(*Session) error) error {
	wasBystander, err := e.runOnce(ctx, work)
	if wasBystander {
		_, err = e.runOnce(ctx, work)
	}
	return err
}

func (e *Engine) runOnce(ctx context.Context, work func(*Session) error) (wasBystander bool, err error) {
	used, err := e.acquire(ctx)
	if err != nil {
		return false, err
	}
	session := &Session{Generation: used.generation, ctx: ctx, memorySetting: e.options.MemorySetting}
	defer func() { e.release(used, session.invalidated) }()

	session.conn, err = used.take(ctx)
	if err != nil {
		return false, err
	}
	defer used.give(session.conn)
	err = work(session)
	return session.bystander, err
}

// Exec runs statements.
func (s *Session) Exec(query string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, query, args...)
	return s.explain(err)
}

// Rollback ends a transaction that has failed, even if the session's context has ended.
func (s *Session) Rollback() {
	_, _ = s.conn.ExecContext(context.WithoutCancel(s.ctx), "ROLLBACK") // there may be none left to end
}

// Row runs a query and scans its only row.
func (s *Session) Row(query string, into ...any) error {
	return s.explain(s.conn.QueryRowContext(s.ctx, query).Scan(into...))
}

// Each runs a query, and for each row scans it and calls visit.
func (s *Session) Each(query string, args, into []any, visit func() error) error {
	rows, err := s.conn.query(s.ctx, query, args)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return s.explain(rows.Err())
}

// Strings returns the only column of a query's rows.
func (s *Session) Strings(query string) (values []string, err error) {
	var value string
	err = s.Each(query, nil, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

var (
	// ErrMemory means that a query did not fit in the engine's budget.
	ErrMemory = errors.New("DuckDB ran out of memory")
	// ErrRestarted means that another session's failure has taken the instance down.
	ErrRestarted = errors.New("DuckDB failed on another query, and has been restarted")
)

// Invalidated reports whether the session's instance has failed, so that the session can do no more.
func (s *Session) Invalidated() bool { return s.invalidated }

// raised marks the messages of our own calls to error(), which need no more said.
const raised = "rlfs: "

// Raise is an expression that fails the query with the text that message evaluates to.
func Raise(message string) string { return "error(" + names.Literal(raised) + " || " + message + ")" }

// explain cuts one of DuckDB's errors down to its cause: the SQL that it quotes is ours, not the user's.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	s.bystander = s.bystander || !s.invalidated && strings.Contains(message, "database has been invalidated")
	s.invalidated = s.invalidated || strings.Contains(message, "FATAL Error") || strings.Contains(message, "INTERNAL Error")
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if s.bystander {
		return ErrRestarted
	}
	for _, trailer := range []string{"\n\nLINE ", "\n\nStack Trace", "\n\nPossible solutions"} {
		message, _, _ = strings.Cut(message, trailer)
	}
	if _, own, ok := strings.Cut(message, "Error: "+raised); ok {
		return fault.Invalid.Errorf("%s", own)
	}
	message = strings.Join(strings.Fields(message), " ")
	switch class, _, _ := strings.Cut(message, " Error: "); class {
	case "Out of Memory":
		if s.memorySetting == "" {
			return fmt.Errorf("%w (%s)", ErrMemory, message)
		}
		return fmt.Errorf("%w (%s); give it more, with %s", ErrMemory, message, s.memorySetting)
	case "IO", "FATAL", "INTERNAL", "TransactionContext":
		return errors.New(message)
	}
	return fault.Invalid.Errorf("%s", message)
}

// Version is DuckDB's.
func Version(ctx context.Context) (version string, err error) {
	db, err := openDuckDB()
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, "SELECT version()").Scan(&version)
	return version, err
}
