package reshape

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// errMisfit means that a row has a value which its new type cannot hold, in a job that may omit such rows.
var errMisfit = errors.New("a row does not fit")

// convert completes an edit by converting some of its columns.
func (r *Reshaper) convert(ctx context.Context, job Job, edit footer.Edit, changing []*schema.Column) (*File, error) {
	if err := r.turn.Lock(ctx); err != nil {
		return nil, err
	}
	defer r.turn.Unlock()
	if err := r.startEngine(); err != nil {
		return nil, err
	}

	var file *File
	err := r.engine.With(ctx, func(session *engine.Session) (err error) {
		work := conversion{Job: job, session: session, scratch: r.scratch, columns: changing}
		file, err = work.run(ctx, edit)
		if !errors.Is(err, errMisfit) {
			return err
		}

		// A row must be left out of every column at once, so all of them are converted.
		work.columns = job.filledColumns()
		work.omitting = true
		file, err = work.run(ctx, edit)
		return err
	})
	if err != nil {
		return nil, r.scratch.Hide(err)
	}
	return file, nil
}

// startEngine does nothing if there is one. The caller holds r.turn.
func (r *Reshaper) startEngine() error {
	if r.engine != nil {
		return nil
	}

	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	r.scratch = dir
	r.engine = engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: r.memory, MemorySetting: "the mount's ‹memory›"})
	return nil
}

// filledColumns returns those of To that the original has.
func (j Job) filledColumns() []*schema.Column {
	var filled []*schema.Column
	for _, c := range j.To {
		if footer.Counterpart(j.From, c) != nil {
			filled = append(filled, c)
		}
	}
	return filled
}

// conversion is one pass of the engine over a file.
//
// Each row group is a query of its own, with one row group as its result. That bounds the memory, and
// leaves DuckDB no choice of how to share out the work, by which the bytes could differ between machines.
type conversion struct {
	Job
	session *engine.Session
	scratch *scratch.Dir
	// columns are those of To that are converted.
	columns []*schema.Column
	// omitting is set if rows that do not fit are left out. Then no chunk of the original is kept.
	omitting bool
}

func (c conversion) run(ctx context.Context, edit footer.Edit) (*File, error) {
	converted := &spool{}
	edit.Groups = nil
	for _, group := range c.Footer.Groups {
		parsed, err := c.convertGroup(ctx, group, converted)
		if err != nil {
			converted.discard()
			return nil, err
		}
		if parsed.Rows == 0 {
			continue
		}

		group.Rows = parsed.Rows
		edit.Groups = append(edit.Groups, group)
		edit.Converted = append(edit.Converted, parsed)
	}
	return assemble(c.Job, edit, converted)
}

// convertGroup adds a file of one row group, or of none, to the spool, and returns its footer.
func (c conversion) convertGroup(ctx context.Context, group footer.Group, converted *spool) (*footer.Footer, error) {
	input := c.scratch.Name()
	defer os.Remove(input)
	if err := c.saveGroup(ctx, group, input); err != nil {
		return nil, err
	}
	query, err := c.query(engine.ReadSQL([]string{input}))
	if err != nil {
		return nil, err
	}

	output := c.scratch.Name()
	defer os.Remove(output)
	moreThanAllRows := 2*group.Rows + engine.DefaultGroupRows
	if _, err := c.session.Write(query, output, engine.Output{Columns: c.columns, GroupRows: moreThanAllRows}); err != nil {
		return nil, err
	}
	return c.spoolOutput(output, group, converted)
}

// saveGroup writes the columns that are converted, of one row group, to a file for the engine.
func (c conversion) saveGroup(ctx context.Context, group footer.Group, path string) error {
	stored := make([]*schema.Column, len(c.columns))
	for i, column := range c.columns {
		stored[i] = footer.Counterpart(c.Footer.Columns, column)
	}
	segments, err := c.Footer.Subset([]footer.Group{group}, stored)
	if err != nil {
		return err
	}

	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()

	var at int64
	for _, segment := range segments {
		if segment.From == nil {
			_, err = out.WriteAt(segment.Bytes, at)
		} else {
			err = c.Original.Copy(ctx, out, at, segment.Offset, segment.Length)
		}
		if err != nil {
			return err
		}
		at += segment.Length
	}
	return out.Close()
}

// query returns the SQL that converts a saved row group, once it has seen that every row that stays fits.
func (c conversion) query(source string) (string, error) {
	values := make([]string, len(c.columns))
	conditions := make([]string, len(c.columns))
	for i, to := range c.columns {
		name := footer.SubsetName(i)
		from := footer.Counterpart(c.From, to)
		values[i] = convertSQL(name, from, to)
		conditions[i] = fitsSQL(name, from, to)
		if c.omitting || conditions[i] == always {
			continue
		}
		if err := c.checkFits(source, name, conditions[i], to); err != nil {
			return "", err
		}
	}

	query := "SELECT " + strings.Join(values, ", ") + " FROM " + source
	if c.omitting {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}
	return query, nil
}

func (c conversion) checkFits(source, name, condition string, to *schema.Column) error {
	misfits, err := c.session.Strings(fmt.Sprintf("SELECT left(%s::VARCHAR, 60) FROM %s WHERE NOT (%s) LIMIT 1", name, source, condition))
	if err != nil {
		return err
	}
	if len(misfits) == 0 {
		return nil
	}

	if c.OmitMisfits {
		return errMisfit
	}
	return fault.Invalid.Errorf("column %s had the value %q, which %s cannot hold exactly; read the table afresh at the range's end, and follow the changes from there",
		to.Name, misfits[0], schema.TypeSQL(to))
}

// spoolOutput checks the file that the engine made of a row group, adds it to the spool, and returns its footer.
func (c conversion) spoolOutput(path string, group footer.Group, converted *spool) (*footer.Footer, error) {
	parsed, err := footer.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := parsed.Label(c.columns); err != nil {
		return nil, err
	}
	lostRows := parsed.Rows != group.Rows && !c.omitting
	if lostRows || len(parsed.Groups) > 1 {
		return nil, fmt.Errorf("a row group has %d rows, but converting it gave %d in %d groups", group.Rows, parsed.Rows, len(parsed.Groups))
	}

	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()

	if err := converted.add(in, parsed, c.scratch.Name()); err != nil {
		return nil, err
	}
	return parsed, nil
}
