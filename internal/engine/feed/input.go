package feed

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
)

// input is a table with the way in which it is fed.
type input struct {
	Table
	options Options
	// If its scan may stop, candidateRows is all the table's rows, and candidateBytes is unknown.
	candidateRows, candidateBytes int64
	isStreamed                    bool
}

func (in *input) needsData() bool { return in.Needs != nil && len(in.Needs.Columns) > 0 }

// measure goes through the catalog only where the query is sure to.
func (in *input) measure(ctx context.Context) error {
	if !in.needsData() || in.Needs.MayStop {
		in.candidateRows = in.Rows
		return nil
	}

	return in.eachCandidate(ctx, func(file candidate) error {
		in.candidateRows += file.Rows
		in.candidateBytes += onDisk(file.Size)
		return nil
	})
}

// query returns one for the table's rows.
func (in *input) query(ctx context.Context, s *engine.Session, window int64) (string, error) {
	if in.Needs == nil {
		return engine.EmptySQL(in.Columns), nil
	}
	if in.isStreamed {
		scan := func(ctx context.Context, columns map[int]bool) engine.Pass { return in.scan(ctx, columns, window) }
		return s.OpenStream(engine.Stream{Columns: in.Columns, Rows: in.candidateRows, Scan: scan}), nil
	}

	paths, err := in.copyWhole(ctx)
	if err != nil {
		return "", err
	}
	return in.selectFrom(paths), nil
}

// scan begins one pass over a streamed table.
func (in *input) scan(ctx context.Context, columns map[int]bool, window int64) engine.Pass {
	if len(columns) == 0 {
		return in.countingPass()
	}
	p := startPass(ctx, in, columns, window)
	return engine.Pass{Next: p.next, Close: p.close}
}

// copyWhole returns the paths of the copies, in order. It is a pass with no end to its window, that releases nothing.
func (in *input) copyWhole(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	pass := in.scan(ctx, in.Needs.Columns, endless)
	defer pass.Close()
	defer cancel()

	var paths []string
	for {
		batch, err := pass.Next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			return paths, nil
		}
		paths = append(paths, batch.Paths...)
	}
}

// selectFrom is a query for some copies, in which the columns that they lack are NULL.
func (in *input) selectFrom(paths []string) string {
	if len(paths) == 0 {
		return engine.EmptySQL(in.Columns)
	}

	list := make([]string, len(in.Columns))
	for position, c := range in.Columns {
		list[position] = names.Identifier(c.Name)
		if !in.Needs.Columns[position] {
			list[position] = "CAST(NULL AS " + engine.ReadType(c) + ") AS " + names.Identifier(c.Name)
		}
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + engine.ReadSQL(paths)
}
