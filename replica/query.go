package replica

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// maxAnswer bounds the values of one answer, which is held in memory.
const maxAnswer = 64 << 20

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
	var response *api.QueryResponse
	err = p.with(ctx, func(ctx context.Context) (*query.Inputs, error) {
		return query.Resolve(ctx, p.roots, parsed.Tables, "")
	},
		func(s *engine.Session, u *use) error {
			response = &api.QueryResponse{Snapshot: u.inputs.Snapshot}
			for _, r := range u.replicas {
				response.Tables = append(response.Tables, u.reports[r.file])
			}
			for _, view := range u.inputs.Views {
				if err := p.declare(s, view.Name, view.View.String(), func() error { return view.Declare(s) }); err != nil {
					return err
				}
			}
			return u.answer(ctx, s, parsed.SQL, args, maxRows, response)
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
	parsed, err := p.statements.Load(ctx, "parse "+statement, func() (parsed any, _ int64, err error) {
		err = h.engine.With(ctx, func(s *engine.Session) error {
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

// argument gives a whole number as an integer, since an integer column's index does not serve a comparison with a double.
func argument(parameter *structpb.Value) any {
	switch value := parameter.AsInterface().(type) {
	case float64:
		if value == math.Trunc(value) && math.Abs(value) <= 1<<53 {
			return int64(value)
		}
		return value
	case []any:
		for i, element := range parameter.GetListValue().Values {
			value[i] = argument(element)
		}
		return value
	default:
		return value
	}
}

// describe returns the columns of a query's result, which depend only on its tables' columns and its arguments' types.
func (u *use) describe(ctx context.Context, s *engine.Session, statement string, args []any) ([]engine.ResultColumn, error) {
	key := "describe " + statement
	for _, table := range u.tables {
		key += fmt.Sprintf(" %d %d %d", table.Parts[0].Root.ID(), table.Parts[0].State.ID, table.Parts[0].State.Definition)
	}
	for _, view := range u.inputs.Views {
		key += view.View.String()
	}
	for _, arg := range args {
		key += fmt.Sprintf(" %T", arg)
	}
	columns, err := u.statements.Load(ctx, key, func() (any, int64, error) {
		columns, err := s.Describe(statement, args...)
		return columns, int64(len(key) + 64*len(columns)), err
	})
	if err != nil {
		return nil, err
	}
	return columns.([]engine.ResultColumn), nil
}

func (u *use) answer(ctx context.Context, s *engine.Session, statement string, args []any, maxRows int64, response *api.QueryResponse) error {
	columns, err := u.describe(ctx, s, statement, args)
	if err != nil {
		return err
	}
	for _, c := range columns {
		response.Columns = append(response.Columns, &api.ResultColumn{Name: c.Name, Type: c.Type})
	}
	var size int
	return s.EachRow(statement, args, len(columns), true, maxRows+1, func(values []*string) error {
		if response.Truncated = int64(len(response.Rows)) == maxRows; response.Truncated {
			return nil
		}
		row := &structpb.ListValue{Values: make([]*structpb.Value, len(values))}
		for i, text := range values {
			var value any
			if text != nil {
				decoder := json.NewDecoder(strings.NewReader(*text))
				decoder.UseNumber()
				if size += len(*text) + 32; size > maxAnswer {
					return fault.Invalid.Errorf("the answer is over the limit of 64 MiB; ask for fewer rows or columns")
				} else if err := decoder.Decode(&value); err != nil {
					return fault.Invalid.Errorf("column %s: %w", columns[i].Name, err)
				}
			}
			row.Values[i] = exactValue(value, strings.HasPrefix(columns[i].Type, "DECIMAL"))
		}
		response.Rows = append(response.Rows, row)
		return nil
	})
}

// exactValue keeps as text a number that a double would change.
func exactValue(value any, isDecimal bool) *structpb.Value {
	switch value := value.(type) {
	case json.Number:
		f, _ := value.Float64() // one out of range is not the same below
		written, _ := scalar.ParseNumber(value.String())
		shortest, _ := scalar.ParseNumber(strconv.FormatFloat(f, 'e', -1, 64))
		if isDecimal || written != shortest || math.Abs(f) > 1<<53 && !strings.ContainsAny(value.String(), ".eE") {
			return structpb.NewStringValue(value.String())
		}
		return structpb.NewNumberValue(f)
	case []any:
		list := &structpb.ListValue{}
		for _, element := range value {
			list.Values = append(list.Values, exactValue(element, isDecimal))
		}
		return structpb.NewListValue(list)
	case map[string]any:
		object := &structpb.Struct{Fields: map[string]*structpb.Value{}}
		for name, field := range value {
			object.Fields[name] = exactValue(field, false)
		}
		return structpb.NewStructValue(object)
	}
	plain, _ := structpb.NewValue(value) // JSON's text is UTF-8
	return plain
}
