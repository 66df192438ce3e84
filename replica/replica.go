package replica

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// replica is a file that has a slot in the pool.
//
// The file has two tables: "rows", whose columns are named after their ids, so that a rename changes
// nothing in it; and "watermark", whose one value changes in the same transaction as the rows.
type replica struct {
	file, alias string
	// lock is shared by queries. A sync has all of it.
	lock *semaphore.Weighted

	// Guarded by the pool's lock.
	users       int
	leaving     bool
	used, stuck time.Time

	// Guarded by lock. Mark is nil unless the file is attached, to the engine of that generation.
	mark       *watermark
	generation int
	identity   os.FileInfo
	// version is that of the table which the replica equals.
	version string
}

const wholeLock = math.MaxInt32

func newReplica(file string, number int) *replica {
	return &replica{file: file, alias: fmt.Sprint("rlfs replica ", number), lock: semaphore.NewWeighted(wholeLock)}
}

func (r *replica) rows() string { return names.Identifier(r.alias) + ".main.rows" }

// watermarkFormat changes when older files must be rebuilt.
const watermarkFormat = 1

// watermark says what a replica holds.
type watermark struct {
	Format int        `json:"format"`
	Label  string     `json:"label"`
	Parts  []partMark `json:"parts"`
	// Indexes are the ids of the indexed columns, and Churn the rows deleted and inserted since they were built.
	Indexes []int64 `json:"indexes"`
	Churn   int64   `json:"churn"`
	// Doubtful are the columns that may have an index, after a kill while they were being changed.
	Doubtful []int64 `json:"doubtful"`
}

// partMark is a table's state in one root. Its time tells it from a state of the same number in a root
// that has since been restored from a backup.
type partMark struct {
	Lake       string `json:"lake"`
	Table      uint64 `json:"table"`
	Snapshot   int64  `json:"snapshot"`
	Since      int64  `json:"since"`
	Micros     int64  `json:"micros"`
	Definition []byte `json:"definition"`
}

func markOf(table *snapshots.Table) *watermark {
	mark := &watermark{Format: watermarkFormat, Label: table.Point.Label()}
	for _, part := range table.Parts {
		definition, _ := proto.Marshal(part.Definition) // it has been decoded, so it can be encoded
		mark.Parts = append(mark.Parts, partMark{part.Root.LakeID(), part.State.ID, part.Number, part.State.Since, part.State.Micros, definition})
	}
	return mark
}

func (m partMark) columns() []*schema.Column {
	definition := &schema.Definition{}
	if proto.Unmarshal(m.Definition, definition) != nil {
		return nil
	}
	return definition.Columns
}

func (r *replica) save(s *engine.Session, mark *watermark) error {
	encoded, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return s.Exec("UPDATE "+names.Identifier(r.alias)+".main.watermark SET mark = ?", string(encoded))
}

// attach opens the file, making it if need be. It leaves mark nil if the file holds no finished replica.
func (r *replica) attach(s *engine.Session) (err error) {
	if err := s.Exec("ATTACH " + names.Literal(r.file) + " AS " + names.Identifier(r.alias) + " (TYPE duckdb)"); err != nil {
		return err
	}
	r.generation = s.Generation
	if r.identity, err = os.Stat(r.file); err != nil {
		return err
	}
	var encoded string
	mark := &watermark{}
	if s.Row("SELECT mark FROM "+names.Identifier(r.alias)+".main.watermark", &encoded) == nil && json.Unmarshal([]byte(encoded), mark) == nil && mark.Format == watermarkFormat {
		r.mark = mark
	}
	return nil
}

func (r *replica) detach(s *engine.Session) error {
	if err := s.Exec("DETACH DATABASE IF EXISTS " + names.Identifier(r.alias)); err != nil {
		return err
	}
	r.mark, r.version = nil, ""
	return nil
}

// isIntact reports whether the file that is attached still has its name and has not been cut short.
func (r *replica) isIntact() bool {
	now, err := os.Stat(r.file)
	return err == nil && os.SameFile(now, r.identity) && now.Size() >= r.identity.Size()
}

func physical(c *schema.Column) string { return fmt.Sprint("c", c.Id) }

// selectSQL is a query for the replica's rows under the table's names.
func (r *replica) selectSQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = physical(c) + " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + r.rows()
}

// wantedIndexes returns the ids of a table's columns that are to be indexed.
func (p *Pool) wantedIndexes(table query.Table) (ids []int64) {
	var wanted []string
	for _, rule := range p.indexes {
		if rule.table == table.Name.Fold() && (rule.root == "" || strings.EqualFold(rule.root, table.Name.Database)) {
			wanted = append(wanted, rule.column)
		}
	}
	given := len(wanted) > 0
	if !given {
		wanted = []string{"id"}
	}
	for _, name := range wanted {
		if at := schema.Index(table.Columns(), name); at >= 0 && schema.IsOrdered(table.Columns()[at]) {
			ids = append(ids, table.Columns()[at].Id)
		} else if given {
			p.logger.Warn("‹index› names a column that is not there, or that cannot be indexed", "table", table.Name.String(), "column", name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// setIndexes drops the replica's indexes, and builds those of the given columns. The watermark knows
// them all meanwhile, since asking DuckDB for its indexes would start a transaction in every replica.
func (r *replica) setIndexes(s *engine.Session, ids []int64) error {
	r.mark.Indexes, r.mark.Doubtful = nil, slices.Concat(r.mark.Indexes, r.mark.Doubtful, ids)
	err := r.save(s, r.mark)
	for i := 0; err == nil && i < len(r.mark.Doubtful); i++ {
		err = s.Exec(fmt.Sprintf("DROP INDEX IF EXISTS %s.main.by_c%d", names.Identifier(r.alias), r.mark.Doubtful[i]))
	}
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.Exec(fmt.Sprintf("CREATE INDEX by_c%[1]d ON %[2]s (c%[1]d)", ids[i], r.rows()))
	}
	if err != nil {
		return err
	}
	r.mark.Indexes, r.mark.Doubtful, r.mark.Churn = ids, nil, 0
	return r.save(s, r.mark)
}
