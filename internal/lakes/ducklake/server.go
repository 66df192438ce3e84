package ducklake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// server is a connection to PostgreSQL that is made again when it breaks.
type server struct {
	dsn string

	// mu guards db, which is nil once the server has been closed.
	mu sync.Mutex
	db *sql.DB
}

// serverPatience is how long a small query may take, and how long after the first failure another try may start.
const serverPatience = 10 * time.Second

// retry runs work again after a failure that may pass.
func (s *server) retry(ctx context.Context, work func(*sql.DB) error) error {
	const tries = 8
	var giveUp time.Time
	for try := 1; ; try++ {
		db, err := s.current()
		if err != nil {
			return err
		}
		err = work(db)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure, isFromServer := errors.AsType[serverError](err)
		if !isFromServer {
			return err
		}

		s.renew()
		if try == 1 {
			giveUp = time.Now().Add(serverPatience)
		}
		isLastTry := try == tries || time.Now().After(giveUp)
		if !failure.mayPass || isLastTry {
			return err
		}

		mayGoOn := store.Backoff(ctx, try-1)
		if !mayGoOn {
			return err
		}
	}
}

func (s *server) current() (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil, errClosed
	}
	return s.db, nil
}

// renew drops the connection, and reads .pgpass again, since the password may have changed.
func (s *server) renew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return
	}

	db, err := openPostgres(s.dsn)
	if err != nil { // the settings that worked before are the better guess
		return
	}
	_ = s.db.Close() // it has failed already
	s.db = db
}

func (s *server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		_ = s.db.Close() // it has only read
	}
	s.db = nil
}

// serverError is a failure of the server, or of the way there.
type serverError struct {
	error
	mayPass bool
}

func (e serverError) Unwrap() error { return e.error }

// These are PostgreSQL's codes, or the classes that they start with.
const (
	undefinedTable = "42P01"
	notPermitted   = "42501"
	noDatabase     = "3D000"
	loginClass     = "28"
)

// passingStates are for a broken connection, a conflict, too many connections, a shutdown, and a table that was dropped during the copy.
var passingStates = []string{"08", "40", "53300", "57P", undefinedTable}

func sqlState(err error) string {
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return ""
	}
	return coded.SQLState()
}

func explainPostgres(err error) error {
	state := sqlState(err)
	message := strings.Join(strings.Fields(err.Error()), " ") // the driver has a line for each way that it tried
	switch {
	case state == noDatabase:
		return serverError{error: fault.NotFound.Errorf("%s; name the catalog's database with dbname=", message)}
	case state == notPermitted:
		return serverError{error: fmt.Errorf("%s; the role must be able to read every row of the catalog's tables, and those that DuckLake adds later (GRANT pg_read_all_data, or ALTER DEFAULT PRIVILEGES)", message)}
	case strings.HasPrefix(state, loginClass):
		return serverError{error: fmt.Errorf("%s; give the user in the address, and the password there, in PGPASSWORD or in ~/.pgpass", message)}
	}

	isPassing := slices.ContainsFunc(passingStates, func(prefix string) bool { return strings.HasPrefix(state, prefix) })
	return serverError{error: errors.New(message), mayPass: isPassing || state == ""}
}
