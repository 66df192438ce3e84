package fsnode

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// schemaAt returns the place's point, if that has a schema spelled just so.
func (p place) schemaAt(ctx context.Context, wanted freshness, name string) (snapshots.Point, error) {
	point, err := p.point(ctx, wanted)
	if err != nil {
		return point, err
	}
	spelled, err := point.Schema(ctx, name)
	if err == nil && spelled != name {
		err = errNoEntry
	}
	return point, err
}

// schemaDir holds a schema's tables and views.
func (p place) schemaDir(schema string) *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		point, err := p.schemaAt(ctx, current, schema)
		return listing(point.Label(), func(ctx context.Context) ([]kernel.Entry, error) {
			members, err := point.Names(ctx, schema)
			entries := make([]kernel.Entry, len(members))
			for i, member := range members {
				if entries[i] = (kernel.Entry{Name: names.Escape(member.GetName()), Type: kernel.Directory}); member.View != nil {
					entries[i] = kernel.Entry{Name: entries[i].Name + names.ViewSuffix}
				}
			}
			return entries, err
		}), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		name, ok := names.Unescape(segment)
		if !ok {
			return nil, errNoEntry
		}
		if view, isView := strings.CutSuffix(name, names.ViewSuffix); isView {
			if node, err := p.view(ctx, names.Table{Schema: schema, Name: view}); !fault.NotFound.Is(err) {
				return node, err
			}
		}
		at := tablePlace{p, names.Table{Schema: schema, Name: name}, nil}
		_, err := knownFirst(p, func(wanted freshness) (*snapshots.Table, error) { return at.table(ctx, wanted) })
		if errors.Is(err, snapshots.ErrDisagree) { // it is there, and whatever is done with it fails
			err = nil
		}
		return at.tableDir(), err
	}
	return dir
}

func (p place) view(ctx context.Context, name names.Table) (kernel.Node, error) {
	point, err := p.point(ctx, current, name)
	if err != nil {
		return nil, err
	}
	bound, err := point.Lookup(ctx, name)
	if err != nil || bound.View == nil || bound.GetName() != name.Name {
		return nil, cmp.Or(err, errNoEntry)
	}
	text := names.CreateView(name, bound.View.Query, bound.View.ColumnNames) + "\n"
	if bound.View.Comment != "" {
		text += "COMMENT ON VIEW " + name.SQL() + " IS " + names.Literal(bound.View.Comment) + ";\n"
	}
	modified, err := point.Time(ctx)
	return &kernel.Text{Live: p.isLive(), Version: point.Label(), ModTime: modified, Page: constant([]byte(text))}, err
}
