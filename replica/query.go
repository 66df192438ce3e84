package replica

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	// maxAnswer bounds the values of one answer, which is held in memory.
	maxAnswer = 64 << 20
	// valueOverhead is what a value counts towards that, besides its text.
	valueOverhead = 32
)

// Query answers read-only SQL, with every table at one snapshot. It returns at most maxRows rows.
func (p *Pool) Query(ctx context.Context, statement string, parameters []*structpb.Value, maxRows int64) (*api.QueryResponse, error) {
	parsed, err := p.parse(ctx, statement)
	if err != nil {
		return nil, err
	}
	args := make([]any, len(parameters))
	for i, parameter := range parameters {
		args[i] = argument(parameter)
	}

	inputs := func(ctx context.Context) (*query.Inputs, error) {
		return query.Resolve(ctx, p.roots, parsed.Tables, "")
	}
	var response *api.QueryResponse
	err = p.with(ctx, inputs, func(s *engine.Session, u *use) (err error) {
		response, err = u.answer(ctx, s, parsed.SQL, args, maxRows)
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (p *Pool) parse(ctx context.Context, statement string) (*engine.Query, error) {
	h, err := p.open()
	if err != nil {
		return nil, err
	}

	parsed, err := p.statements.Load(ctx, "parse "+statement, func() (any, int64, error) {
		var parsed *engine.Query
		err := h.engine.With(ctx, func(s *engine.Session) (err error) {
			parsed, err = s.Parse(statement)
			return err
		})
		return parsed, int64(64 * len(statement)), err
	})
	if err != nil {
		return nil, err
	}
	return parsed.(*engine.Query), nil
}

func (u *use) answer(ctx context.Context, s *engine.Session, statement string, args []any, maxRows int64) (*api.QueryResponse, error) {
	if err := u.declareViews(s); err != nil {
		return nil, err
	}
	columns, err := u.describe(ctx, s, statement, args)
	if err != nil {
		return nil, err
	}

	response := &api.QueryResponse{Snapshot: u.inputs.Snapshot}
	for _, r := range u.replicas {
		response.Tables = append(response.Tables, u.reports[r.file])
	}
	for _, c := range columns {
		response.Columns = append(response.Columns, &api.ResultColumn{Name: c.Name, Type: c.Type})
	}

	// One row more than is wanted tells whether the answer was cut short.
	size := 0
	err = s.EachRow(statement, args, columns, true, maxRows+1, func(texts []*string) error {
		if int64(len(response.Rows)) == maxRows {
			response.Truncated = true
			return nil
		}

		size += rowSize(texts)
		if size > maxAnswer {
			return fault.Invalid.Errorf("the answer is over the limit of 64 MiB; ask for fewer rows or columns")
		}
		row, err := decodeRow(columns, texts)
		if err != nil {
			return err
		}
		response.Rows = append(response.Rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func rowSize(texts []*string) (size int) {
	for _, text := range texts {
		if text != nil {
			size += len(*text) + valueOverhead
		}
	}
	return size
}

// declareViews makes the names of the lake's views that the query reads stand for their present SQL.
func (u *use) declareViews(s *engine.Session) error {
	for _, view := range u.inputs.Views {
		create := func() error { return view.Declare(s) }
		if err := u.pool.declared.ensure(s, view.Name, view.View.String(), create); err != nil {
			return err
		}
	}
	return nil
}

// describe returns the columns of a query's result, which depend only on its tables' columns and its arguments' types.
func (u *use) describe(ctx context.Context, s *engine.Session, statement string, args []any) ([]engine.ResultColumn, error) {
	key := "describe " + statement
	for _, table := range u.tables {
		first := table.Parts[0]
		key += fmt.Sprintf(" %d %d %d", first.Root.ID(), first.State.ID, first.State.Definition)
	}
	for _, view := range u.inputs.Views {
		key += view.View.String()
	}
	for _, arg := range args {
		key += fmt.Sprintf(" %T", arg)
	}

	columns, err := u.pool.statements.Load(ctx, key, func() (any, int64, error) {
		columns, err := s.Describe(statement, args...)
		return columns, int64(len(key) + 64*len(columns)), err
	})
	if err != nil {
		return nil, err
	}
	return columns.([]engine.ResultColumn), nil
}
