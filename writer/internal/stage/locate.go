package stage

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Search finds rows in many of a table's files with one query. A Selector runs once for each file, and so would repeat
// the other side of a join as often as there are files.
type Search struct {
	// Condition and Reads are as in a Selector.
	Condition *scalar.Condition
	Reads     func(*schema.Column) bool
	// Match finds the rows. If it is nil, the first of Values does.
	Match *SearchQuery
	// Values give some of those rows new values, each in other columns.
	Values []SearchQuery
	// Tables, if set, are what the queries read besides.
	Tables *tableset.Set
	// AtOnce is set if the queries must see all the files together, however much of the disk that takes.
	AtOnce bool
}

// SearchQuery selects, for each row that it finds, Rows.File, Rows.Number, and then a value for each of its columns.
type SearchQuery struct {
	Columns []*schema.Column
	SQL     func(*engine.Session, Rows) (string, error)
}

// Rows is a table of the columns that a Search reads, and of two more, which say where each row is.
type Rows struct {
	SQL          string
	File, Number string
}

// RowsLike names the two further columns of Rows so that no column of a table clashes.
func RowsLike(columns []*schema.Column, table string) Rows {
	return Rows{SQL: table, File: engine.UnusedName(columns, "rlfs_file"), Number: engine.UnusedName(columns, "rlfs_row")}
}

// Columns are the two further ones.
func (r Rows) Columns() []*schema.Column {
	return []*schema.Column{{Name: r.File, Kind: schema.Int64}, {Name: r.Number, Kind: schema.Int64}}
}

// Place lists them.
func (r Rows) Place() string { return r.File + ", " + r.Number }

// Found is the rows that a Search found in one file.
type Found struct {
	*batch
	// file is its position in the batch.
	file int
}

// batch is what a Search found in some files.
type batch struct {
	condition *scalar.Condition
	// match lasts as long as the job, and values only while the batch's files are visited.
	match  result
	values []result
}

// result is a local file of a query's rows, in the order of the files that they are from.
type result struct {
	path    string
	columns []*schema.Column
}

// of is a table of one file's rows: c1 is a row's number, and the values start at c2.
func (r result) of(file int) string {
	return fmt.Sprintf("(FROM %s%s WHERE c0 = %d)", readSQL(r.path), engine.ByPosition(2+len(r.columns)), file)
}

// Selector picks the rows in their file.
func (f *Found) Selector() Selector {
	pick := func(*engine.Session, string, string) (string, error) {
		return "SELECT c1 FROM " + f.match.of(f.file), nil
	}
	return Selector{Condition: f.condition, Pick: pick}
}

// MatchedSQL is a query for the values that Search.Match gave in some files.
func MatchedSQL(found []*Found) string {
	var batches []*batch
	files := map[*batch][]string{}
	for _, f := range found {
		if files[f.batch] == nil {
			batches = append(batches, f.batch)
		}
		files[f.batch] = append(files[f.batch], strconv.Itoa(f.file))
	}

	queries := make([]string, len(batches))
	for i, b := range batches {
		queries[i] = fmt.Sprintf("SELECT %s FROM %s WHERE #1 IN (%s)", engine.NamesSQL(b.match.columns), readSQL(b.match.path), strings.Join(files[b], ", "))
	}
	return strings.Join(queries, " UNION ALL ")
}

// A batch's copies take some of the disk, and the engine is slow on very many files.
const (
	batchBytes = 4 << 30
	batchFiles = 1024
)

// Locate runs a search over some of a table's files. It calls visit, for several at once, with the position of each file
// in which it has found rows.
func (j *Job) Locate(ctx context.Context, files []*File, columns []*schema.Column, search Search, visit func(context.Context, int, *Found) error) error {
	j.Begin("finding rows", int64(len(files)))
	for start := 0; start < len(files); {
		end := len(files)
		if !search.AtOnce {
			end = start + batchLength(files[start:])
		}

		visitHere := func(ctx context.Context, i int, found *Found) error { return visit(ctx, start+i, found) }
		if err := j.locateIn(ctx, files[start:end], columns, search, visitHere); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func batchLength(files []*File) int {
	var bytes int64
	for i, f := range files {
		if i == batchFiles || bytes >= batchBytes {
			return i
		}
		bytes += f.Size
	}
	return len(files)
}

func (j *Job) locateIn(ctx context.Context, files []*File, columns []*schema.Column, search Search, visit func(context.Context, int, *Found) error) error {
	l := &locating{Job: j, Search: search, columns: columns, batch: &batch{condition: search.Condition}}
	defer l.removeValues()
	if err := l.run(ctx, files); err != nil {
		return err
	}

	j.Advance(int64(len(files) - len(l.hits)))
	mostRows := j.memory / bytesForFoundRow
	room := semaphore.NewWeighted(mostRows)
	return j.Continue(ctx, len(l.hits), func(ctx context.Context, i int) error {
		share := min(l.hits[i].rows, mostRows)
		if err := room.Acquire(ctx, share); err != nil {
			return context.Cause(ctx)
		}
		defer room.Release(share)
		return visit(ctx, l.copied[l.hits[i].file], &Found{batch: l.batch, file: l.hits[i].file})
	})
}

// bytesForFoundRow is about how much of the engine's memory the work on a file takes for each row that was found in it.
// Files with many take turns, since together they would only run out of it and start again.
const bytesForFoundRow = 128

// hit is how many rows were found in a file, which it gives by its position among those that were copied.
type hit struct {
	file int
	rows int64
}

// locating is the work of searching one batch.
type locating struct {
	*Job
	Search
	columns []*schema.Column
	batch   *batch
	// copied has the positions of the files that stats cannot rule out.
	copied []int
	hits   []hit
}

func (l *locating) run(ctx context.Context, files []*File) error {
	scope := l.newScope()
	defer scope.Close()
	rows, err := l.copyCandidates(ctx, scope, files)
	if err != nil || len(l.copied) == 0 {
		return err
	}

	return l.WithTables(ctx, l.Tables, func(s *engine.Session) error {
		l.removeValues() // of an earlier try
		for _, query := range l.Values {
			values, err := l.save(s, query, rows)
			if err != nil {
				return err
			}
			l.batch.values = append(l.batch.values, values)
		}
		return l.findHits(s, rows)
	})
}

func (l *locating) copyCandidates(ctx context.Context, scope *Job, files []*File) (Rows, error) {
	paths := make([]string, len(files))
	lists := make([]string, len(files))
	err := Parallel(ctx, parallelFiles, len(files), func(ctx context.Context, i int) error {
		c, err := l.newCutting(ctx, files[i], l.columns, Selector{Condition: l.Condition, Reads: l.Reads})
		if err != nil || c.candidates.isEmpty() {
			return err
		}
		c.Job = scope
		paths[i], lists[i], err = c.copyCandidates(ctx)
		return err
	})
	if err != nil {
		return Rows{}, err
	}

	var list string
	for i, path := range paths {
		if path != "" {
			l.copied = append(l.copied, i)
			list = lists[i]
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })

	rows := RowsLike(l.columns, "")
	rows.SQL = fmt.Sprintf("(SELECT %s, file_index::BIGINT AS %s, file_row_number AS %s FROM %s)", list, rows.File, rows.Number, engine.ReadSQL(paths))
	return rows, nil
}

// save casts a query's values to their columns' types, and sorts them so that each file's can be read alone.
func (l *locating) save(s *engine.Session, query SearchQuery, rows Rows) (result, error) {
	sql, err := query.SQL(s, rows)
	if err != nil {
		return result{}, err
	}
	path, err := l.TempPath()
	if err != nil {
		return result{}, err
	}

	columns := slices.Concat(rows.Columns(), query.Columns)
	if err := s.Spool(engine.TypedSQL(sql, columns), path); err != nil {
		return result{}, engine.BlameColumn(err, columns)
	}

	if len(l.copied) > 1 {
		path, err = l.sortByFile(s, path)
	}
	return result{path: path, columns: query.Columns}, err
}

// sortByFile is a statement of its own, since a large join and a large sort cannot share a small memory.
func (l *locating) sortByFile(s *engine.Session, unsorted string) (string, error) {
	defer os.Remove(unsorted)
	path, err := l.TempPath()
	if err != nil {
		return "", err
	}
	return path, s.Spool("FROM "+readSQL(unsorted)+" ORDER BY 1", path)
}

func (l *locating) findHits(s *engine.Session, rows Rows) (err error) {
	if l.Match == nil {
		l.batch.match = l.batch.values[0]
	} else {
		l.batch.match, err = l.save(s, *l.Match, rows)
	}
	if err != nil {
		return err
	}

	var h hit
	l.hits = nil
	return s.Each("SELECT #1, count(*) FROM "+readSQL(l.batch.match.path)+" GROUP BY 1 ORDER BY 1", nil, []any{&h.file, &h.rows}, func() error {
		l.hits = append(l.hits, h)
		return nil
	})
}

func (l *locating) removeValues() {
	for _, values := range l.batch.values {
		_ = os.Remove(values.path) // it goes with the job in any case
	}
	l.batch.values = nil
}
