package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/joined"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// openTable opens a single table whose versions the import numbers itself.
func (s *selection) openTable(ctx context.Context, state lakes.State) (lakes.Source, error) {
	summary := state.Summary()
	name := summary.Tables[lakes.OnlyTable].LastName()
	member, err := s.openMember(ctx, name, state)
	if err != nil {
		return nil, err
	}
	if member.IsNew && s.earlier != nil {
		if member.Source != nil {
			member.Source.Close(ctx)
		}
		return nil, fault.Conflict.Errorf("the root and the %s have diverged: it is not the one that the root was imported from; import into a new root", summary.Kind)
	}
	return s.join([]joined.Member{member}, joined.Options{Kind: summary.Kind, Mark: "the table " + name.String()}), nil
}

func (s *selection) openWarehouse(ctx context.Context) (lakes.Source, error) {
	tables, err := s.chosenTables(ctx)
	if err != nil {
		return nil, err
	}
	s.keepOpen(ctx, tables)

	members := make([]joined.Member, len(tables))
	notices := make([]string, len(tables))
	mayLeaveOut := s.request.SkipUnsupported || s.earlier.GetSkipUnsupported()
	err = s.access.Each(ctx, "opening tables", len(tables), func(ctx context.Context, i int) (err error) {
		members[i], err = s.openInWarehouse(ctx, tables[i])
		switch {
		case fault.Invalid.Is(err) && mayLeaveOut:
			notices[i] = fmt.Sprintf("%s is left out: %s", tables[i], err)
			return nil
		case fault.Invalid.Is(err):
			return fmt.Errorf("table %s: %w; or %s", tables[i], err, skipAdvice)
		case err != nil:
			return fmt.Errorf("table %s: %w", tables[i], err)
		}
		return nil
	})

	members = slices.DeleteFunc(members, func(m joined.Member) bool { return m.Cursor == nil })
	notices = slices.DeleteFunc(notices, func(notice string) bool { return notice == "" })
	source := s.join(members, joined.Options{Kind: "warehouse", Mark: "the warehouse " + locate.Name(s.address), Notices: notices})
	if err != nil {
		source.Close(ctx)
		return nil, err
	}
	return source, nil
}

// chosenTables lists the warehouse, unless some tables have been chosen.
func (s *selection) chosenTables(ctx context.Context) (tables []names.Table, err error) {
	chosen, err := newChoice(s.request, s.earlier)
	if err != nil {
		return nil, err
	}
	if len(chosen.names) == 0 {
		return s.allTables(ctx)
	}

	for _, text := range chosen.names {
		name, err := names.ParseTable(text)
		if err != nil {
			return nil, err
		}
		spelled, err := s.found.Warehouse.FindTable(ctx, name)
		if fault.NotFound.Is(err) { // a first import then says that it never had it
			continue
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, spelled)
	}
	return tables, nil
}

func (s *selection) allTables(ctx context.Context) (tables []names.Table, err error) {
	schemas, err := s.found.Warehouse.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		inSchema, err := s.found.Warehouse.Tables(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, name := range inSchema {
			tables = append(tables, names.Table{Schema: schema, Name: name})
		}
	}
	return tables, nil
}

// openInWarehouse returns the zero Member for a table that has gone since it was listed.
func (s *selection) openInWarehouse(ctx context.Context, name names.Table) (joined.Member, error) {
	state, err := s.tables[name].Look(ctx)
	if fault.NotFound.Is(err) {
		return joined.Member{}, nil
	}
	if err != nil {
		return joined.Member{}, err
	}
	return s.openMember(ctx, name, state)
}

// openMember opens the versions of a table that the root lacks. A table that has been replaced is a new one.
func (s *selection) openMember(ctx context.Context, name names.Table, state lakes.State) (joined.Member, error) {
	at := slices.IndexFunc(s.earlier.GetCursors(), func(c *records.Cursor) bool { return c.Schema == name.Schema && c.Name == name.Name })
	if at >= 0 {
		member, goesOn, err := s.continueMember(ctx, s.earlier.Cursors[at], state)
		if err != nil || goesOn {
			return member, err
		}
	}

	source, err := s.openAfter(ctx, state, -1)
	if err != nil {
		return joined.Member{}, err
	}
	cursor := &records.Cursor{Schema: name.Schema, Name: name.Name, Mark: source.Outline().Marks[0].Text}
	return joined.Member{Cursor: cursor, IsNew: true, Source: source}, nil
}

// continueMember reports false if a table's history is not the one that a cursor is in.
func (s *selection) continueMember(ctx context.Context, cursor *records.Cursor, state lakes.State) (member joined.Member, goesOn bool, err error) {
	summary := state.Summary()
	newest := summary.Versions[len(summary.Versions)-1]
	if newest.Stamp == cursor.Stamp && (newest.ID == cursor.Version || summary.HasNoHistory) {
		return joined.Member{Cursor: cursor}, true, nil
	}
	if summary.HasNoHistory { // only its mark tells it from a table that has lost its metadata
		if summary.Marks[0].Text != cursor.Mark {
			return joined.Member{}, false, nil
		}
		source, err := s.openAfter(ctx, state, -1)
		return joined.Member{Cursor: cursor, Source: source}, err == nil, err
	}
	if newest.ID <= cursor.Version {
		return joined.Member{}, false, nil
	}

	source, err := s.openAfter(ctx, state, cursor.Version)
	if err != nil {
		return joined.Member{}, false, err
	}
	outline := source.Outline()
	goesOn = slices.ContainsFunc(outline.Marks, func(m lakes.Mark) bool { return m.Text == cursor.Mark })
	if first := outline.Versions[0]; first.ID == cursor.Version {
		goesOn = first.Stamp == cursor.Stamp
	}
	if !goesOn {
		source.Close(ctx)
		return joined.Member{}, false, nil
	}
	return joined.Member{Cursor: cursor, Source: source}, true, nil
}

// openAfter opens a table's versions after one, and that one too if the table still has it.
func (s *selection) openAfter(ctx context.Context, state lakes.State, after int64) (lakes.Source, error) {
	if s.isTrial && s.request.FromSnapshot == nil { // a number is looked for among all the versions
		versions := state.Summary().Versions
		return state.Open(ctx, versions.From(versions.Newest()))
	}

	ids, err := state.Numbers(ctx, lakes.EveryTable)
	if err != nil {
		return nil, err
	}
	start, _ := slices.BinarySearch(ids, after)
	source, err := openIDs(ctx, state, ids[start:])
	if err != nil || s.isTrial {
		return source, err
	}
	return s.withoutLost(ctx, source, after)
}

// join gives the new members their ids.
func (s *selection) join(members []joined.Member, options joined.Options) *joined.Source {
	stayed := 0
	for _, member := range members {
		if !member.IsNew {
			stayed++
			continue
		}
		member.Cursor.TableId = s.nextTable
		s.nextTable++
	}

	options.Last = s.last
	options.Now = time.Now().UnixMicro()
	options.HasDeparted = stayed < len(s.earlier.GetCursors())
	return joined.New(members, options)
}
