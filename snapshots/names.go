package snapshots

import (
	"context"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// askEach puts a question to each of a point's roots, with the number of its snapshot.
func askEach[T any](ctx context.Context, p Point, question func(foreign.Index, int64) (T, error)) ([]T, error) {
	answers := make([]T, len(p.Parts))
	err := each(p.Parts, func(i int, s Snapshot) (err error) {
		answers[i], err = askIndex(ctx, s.Root, func(index foreign.Index) (answer T, err error) {
			if err := index.CheckKept(ctx, s.Number); err != nil {
				return answer, err
			}
			return question(index, s.Number)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// merge joins the roots' lists, each of which is in the order of its names. Of names that differ at most in case,
// the first root's stands.
func merge[T any](lists [][]T, nameOf func(T) string) []T {
	all := slices.Concat(lists...)
	if len(lists) == 1 {
		return all
	}

	compare := func(a, b T) int { return strings.Compare(names.Fold(nameOf(a)), names.Fold(nameOf(b))) }
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b T) bool { return compare(a, b) == 0 })
}

// Schemas lists the schemas.
func (p Point) Schemas(ctx context.Context) ([]catalog.Name, error) {
	lists, err := askEach(ctx, p, func(c foreign.Index, n int64) ([]catalog.Name, error) { return c.Schemas(ctx, n) })
	if err != nil {
		return nil, err
	}
	return merge(lists, catalog.Name.GetName), nil
}

// Names lists a schema's tables and views.
func (p Point) Names(ctx context.Context, schema string) ([]catalog.Name, error) {
	lists, err := askEach(ctx, p, func(c foreign.Index, n int64) ([]catalog.Name, error) { return c.Names(ctx, n, schema) })
	if err != nil {
		return nil, err
	}
	return merge(lists, catalog.Name.GetName), nil
}

// members lists the tables and views of every schema.
func (p Point) members(ctx context.Context) ([]catalog.Member, error) {
	lists, err := askEach(ctx, p, func(c foreign.Index, n int64) ([]catalog.Member, error) { return c.Members(ctx, n) })
	if err != nil {
		return nil, err
	}
	return merge(lists, func(m catalog.Member) string { return m.Name.Schema + "\x00" + m.Name.Name }), nil
}

// bindings are what each of a point's roots has under one name, with nil for nothing.
type bindings []*catalog.Name

// first is what the first root that has the name has under it, or nil.
func (b bindings) first() *catalog.Name {
	for _, bound := range b {
		if bound != nil {
			return bound
		}
	}
	return nil
}

// Schema returns the spelling of a schema's name, given in any case.
func (p Point) Schema(ctx context.Context, name string) (string, error) {
	found, err := askEach(ctx, p, func(c foreign.Index, n int64) (*catalog.Name, error) { return c.Schema(ctx, n, name) })
	if err != nil {
		return "", err
	}

	first := bindings(found).first()
	if first == nil {
		return "", fault.NotFound.Errorf("there is no schema %s at snapshot %s", name, p.Label())
	}
	return first.GetName(), nil
}

// Lookup returns the table or view of a name, given in any case, as the first root that has it knows it.
func (p Point) Lookup(ctx context.Context, name TableName) (*catalog.Name, error) {
	found, err := p.lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	return found.first(), nil
}

// lookup fails unless some root has the name.
func (p Point) lookup(ctx context.Context, name TableName) (bindings, error) {
	found, err := askEach(ctx, p, func(c foreign.Index, n int64) (*catalog.Name, error) { return c.Lookup(ctx, n, name) })
	if err != nil {
		return nil, err
	}
	if bindings(found).first() == nil {
		return nil, fault.NotFound.Errorf("there is no table or view %s at snapshot %s", name, p.Label())
	}
	return found, nil
}
