package tree

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// pointWithSchema returns the place's point, if that has a schema spelled just so.
func (p place) pointWithSchema(ctx context.Context, wanted freshness, name string) (snapshots.Point, error) {
	point, err := p.point(ctx, wanted)
	if err != nil {
		return snapshots.Point{}, err
	}
	spelled, err := point.Schema(ctx, name)
	if err != nil {
		return snapshots.Point{}, err
	}
	if spelled != name {
		return snapshots.Point{}, errNoEntry
	}
	return point, nil
}

// schemaDir holds a schema's tables and views.
func (p place) schemaDir(schema string) *vfs.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		point, err := p.pointWithSchema(ctx, current, schema)
		if err != nil {
			return vfs.Listing{}, err
		}
		version, err := pointVersion(ctx, point)
		if err != nil {
			return vfs.Listing{}, err
		}

		entries := func(ctx context.Context) (vfs.Entries, error) { return memberEntries(ctx, point, schema) }
		return vfs.Listing{Version: version, Entries: entries}, nil
	}
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) {
		return p.lookupMember(ctx, schema, segment)
	}
	return dir
}

func memberEntries(ctx context.Context, point snapshots.Point, schema string) (vfs.Entries, error) {
	members, err := point.Names(ctx, schema)
	if err != nil {
		return vfs.Entries{}, err
	}

	entries := make([]vfs.Entry, len(members))
	for i, member := range members {
		segment := names.Escape(member.GetName())
		if member.View != nil {
			entries[i] = vfs.Entry{Name: segment + names.ViewSuffix, Type: vfs.File}
		} else {
			entries[i] = vfs.Entry{Name: segment, Type: vfs.Directory}
		}
	}
	return vfs.EntriesOf(entries), nil
}

func (p place) lookupMember(ctx context.Context, schema, segment string) (vfs.Node, error) {
	name, ok := names.Unescape(segment)
	if !ok {
		return nil, errNoEntry
	}

	// If there is no such view, the suffix may be a part of a table's name.
	if view, hasSuffix := strings.CutSuffix(name, names.ViewSuffix); hasSuffix {
		node, err := p.view(ctx, names.Table{Schema: schema, Name: view})
		if !fault.NotFound.Is(err) {
			return node, err
		}
	}

	// A table that has expired, or whose roots disagree, is there, and whatever is done with it fails.
	table := tablePlace{place: p, name: names.Table{Schema: schema, Name: name}}
	err := table.checkExists(ctx)
	if err != nil && !snapshots.FailsAlone(err) {
		return nil, err
	}
	return table.tableDir(), nil
}

// view is <view>.view.sql.
func (p place) view(ctx context.Context, name names.Table) (vfs.Node, error) {
	point, err := p.point(ctx, current, name)
	if err != nil {
		return nil, err
	}
	bound, err := point.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	if bound.View == nil || bound.GetName() != name.Name {
		return nil, errNoEntry
	}
	modified, err := point.Time(ctx)
	if err != nil {
		return nil, err
	}
	version, err := pointVersion(ctx, point)
	if err != nil {
		return nil, err
	}

	text := names.CreateView(name, bound.View.Query, bound.View.ColumnNames) + "\n"
	text += names.CommentOnView(name, bound.View.Comment)
	return &vfs.Text{Live: p.mayChange(), Version: version, ModTime: modified, Page: vfs.Constant([]byte(text))}, nil
}
