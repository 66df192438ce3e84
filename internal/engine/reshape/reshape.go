// Package reshape shows a stored Parquet file with other columns, and stores nothing.
//
// Adding, dropping, renaming and reordering columns takes only a new footer. The engine converts a
// column whose values must change, a row group at a time. The same job always gives the same bytes.
package reshape

import (
	"context"
	"fmt"
	"io"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// Original reads the bytes of a stored file, as a blockcache.File does.
type Original interface {
	Read(ctx context.Context, offset, length int64) ([][]byte, error)
	Copy(ctx context.Context, out io.WriterAt, to, offset, length int64) error
}

// Job is a file, and the columns that it is to have.
type Job struct {
	Original Original
	// Footer is the original's. The job changes it.
	Footer *footer.Footer
	// From are the original's columns, each with the id of the one of To that it fills, if any.
	// A column of To that none fills has its initial default.
	From, To []*schema.Column
	// OmitMisfits leaves out the rows with a value that its new type cannot hold exactly. Otherwise they fail the job.
	OmitMisfits bool
}

// Reshaper does jobs. It starts an engine only once one needs it, and is safe for concurrent use.
type Reshaper struct {
	memory int64
	// turn is held by the job that uses the engine, so that each has the whole budget. It guards the fields below.
	turn    ctxlock.Mutex
	scratch *scratch.Dir
	engine  *engine.Engine
}

// New returns a reshaper whose engine has a budget of memory.
func New(memory int64) *Reshaper { return &Reshaper{memory: memory, turn: ctxlock.New()} }

// Close waits for the job that uses the engine, and then stops the engine. No job may follow.
func (r *Reshaper) Close() {
	_ = r.turn.Lock(context.Background()) // it fails only if the context ends
	defer r.turn.Unlock()

	if r.engine != nil {
		r.engine.Close()
		_ = r.scratch.Close() // the next process clears what is left
	}
}

// Reshape does a job.
func (r *Reshaper) Reshape(ctx context.Context, job Job) (*File, error) {
	if err := job.Footer.Label(job.From); err != nil {
		return nil, err
	}
	constants, err := job.constants()
	if err != nil {
		return nil, err
	}

	edit := footer.Edit{From: job.Footer, Groups: job.Footer.Groups, Columns: job.To, Constants: constants}
	changing := job.changingColumns()
	if len(changing) == 0 || len(edit.Groups) == 0 {
		return assemble(job, edit, &spool{})
	}
	if err := engine.Available(); err != nil {
		return nil, fmt.Errorf("the values of column %s must be converted, which needs DuckDB; the static build of rlfs leaves that out, so mount with the full build", changing[0].Name)
	}
	return r.convert(ctx, job, edit, changing)
}

// constants returns, by id, the values of the columns that the original lacks.
func (j Job) constants() (map[int64]scalar.Key, error) {
	constants := map[int64]scalar.Key{}
	for _, c := range j.To {
		if c.InitialDefault == nil || footer.Counterpart(j.From, c) != nil {
			continue
		}
		value, err := scalar.ParseValue(c, *c.InitialDefault)
		if err != nil {
			return nil, fmt.Errorf("the default of column %s: %w", c.Name, err)
		}
		constants[c.Id] = value
	}
	return constants, nil
}

// changingColumns returns those of To for which the original's chunks cannot serve.
func (j Job) changingColumns() []*schema.Column {
	var changing []*schema.Column
	for _, c := range j.To {
		stored := footer.Counterpart(j.Footer.Columns, c)
		if stored == nil {
			continue
		}
		// Label has given a geometry the coordinate system on record, which must be the wanted one too.
		if !j.Footer.Reusable(stored, c) || stored.Geo != c.Geo {
			changing = append(changing, c)
		}
	}
	return changing
}
