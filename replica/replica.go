package replica

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// replica is a file that has a seat in the pool.
//
// The file has two tables: "rows", whose columns are named after their ids, so that a rename changes
// nothing in it; and "watermark", whose one value changes in the same transaction as the rows.
type replica struct {
	// alias is the name under which the file is attached.
	file, alias string
	// lock is shared by queries. A sync has all of it.
	lock *semaphore.Weighted

	// The pool's lock guards these. Users counts the queries that have claimed the replica, and leaving is set
	// while it is being evicted. Used is when it was last unpinned, and stuck when it last could not be detached.
	users       int
	leaving     bool
	used, stuck time.Time

	// Lock guards the rest. Mark is nil unless the file is attached, to the engine of that generation.
	mark       *watermark
	generation int
	// identity is the file as it was when it was last attached or synced.
	identity os.FileInfo
	// version is that of the table which the replica equals.
	version string
}

// The weights with which a replica's lock is held.
const (
	sharedLock = 1
	wholeLock  = math.MaxInt32
)

func newReplica(file string, number int) *replica {
	return &replica{file: file, alias: fmt.Sprint("rlfs replica ", number), lock: semaphore.NewWeighted(wholeLock)}
}

func (r *replica) rowsTable() string { return names.Identifier(r.alias) + ".main.rows" }

func (r *replica) watermarkTable() string { return names.Identifier(r.alias) + ".main.watermark" }

// storedName is a column's name in the table of rows.
func storedName(c *schema.Column) string { return fmt.Sprint("c", c.Id) }

// selectSQL is a query for the replica's rows under the table's names.
func (r *replica) selectSQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = storedName(c) + " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + r.rowsTable()
}

// attach opens the file, making it if need be. It leaves mark nil if the file holds no finished replica.
func (r *replica) attach(s *engine.Session) error {
	if err := s.Exec("ATTACH " + names.Literal(r.file) + " AS " + names.Identifier(r.alias) + " (TYPE duckdb)"); err != nil {
		return err
	}
	r.generation = s.Generation

	if err := r.noteIdentity(); err != nil {
		return err
	}
	r.mark = r.readMark(s)
	return nil
}

func (r *replica) detach(s *engine.Session) error {
	if err := s.Exec("DETACH DATABASE IF EXISTS " + names.Identifier(r.alias)); err != nil {
		return err
	}

	r.mark = nil
	r.version = ""
	return nil
}

// discard detaches the file, and removes it even if that fails.
func (r *replica) discard(s *engine.Session) error {
	defer removeFile(r.file)

	err := r.detach(s)
	if err != nil && !s.Invalidated() { // a damaged file fails the checkpoint that a first detach begins with
		return r.detach(s)
	}
	return err
}

func (r *replica) noteIdentity() error {
	info, err := os.Stat(r.file)
	if err != nil {
		return err
	}
	r.identity = info
	return nil
}

// isIntact reports whether the file that is attached still has its name and has not been cut short.
func (r *replica) isIntact() bool {
	now, err := os.Stat(r.file)
	if err != nil {
		return false
	}
	return os.SameFile(now, r.identity) && now.Size() >= r.identity.Size()
}
