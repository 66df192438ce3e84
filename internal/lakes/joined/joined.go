// Package joined makes one source out of tables that do not count their commits together: the tables of a warehouse,
// or a single one whose versions are numbered by time. It puts their versions in the order of their times, and
// numbers them on from a root's last snapshot.
package joined

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Member is one table.
type Member struct {
	// Cursor has its id and its name and, if the root has the table, the version that it is at. Its Mark is the table's.
	Cursor *records.Cursor
	// IsNew is set if the root does not have it.
	IsNew bool
	// Source has the versions to bring over, and may have the cursor's before them. It is nil if there are none.
	Source lakes.Source
}

// Options describe the whole.
type Options struct {
	Kind, Mark string
	// Last is the root's last snapshot. Its ID is -1 if there is none.
	Last lakes.Version
	// Now is the time of a version that brings no table's. There is one if tables have only gone, or if there is nothing else.
	Now         int64
	HasDeparted bool
	Notices     []string
}

// Source is a lakes.Source.
type Source struct {
	outline *lakes.Outline
	last    int64
	members map[int64]*member
}

type member struct {
	Member
	// steps are the versions to bring over, in order.
	steps []step
}

// step is a table's version, with the number that it gets.
type step struct {
	number int64
	own    lakes.Version
}

// New takes over the members' sources.
func New(members []Member, options Options) *Source {
	s := &Source{last: options.Last.ID, members: map[int64]*member{}}
	for _, m := range members {
		s.members[m.Cursor.TableId] = &member{Member: m}
	}

	always := lakes.Life{End: lakes.Open}
	s.outline = &lakes.Outline{
		Kind:             options.Kind,
		Versions:         s.number(options),
		Marks:            []lakes.Mark{{Life: always, Text: options.Mark}},
		Tables:           map[int64]*lakes.Table{},
		Notices:          options.Notices,
		ColumnsMayReturn: true,
	}

	schemas := map[string]bool{}
	for _, m := range members {
		s.outline.Tables[m.Cursor.TableId] = s.members[m.Cursor.TableId].outline()
		if !schemas[names.Fold(m.Cursor.Schema)] {
			schemas[names.Fold(m.Cursor.Schema)] = true
			s.outline.Schemas = append(s.outline.Schemas, lakes.Schema{Life: always, Name: m.Cursor.Schema})
		}
	}
	return s
}

// arrival is a table's version on its way into the line.
type arrival struct {
	member  *member
	version lakes.Version
	// order is its time, or that of the table's version before if that is later.
	order int64
}

// number gives each member its steps, and returns the line of versions.
func (s *Source) number(options Options) (line lakes.Versions) {
	var arrivals []arrival
	for _, m := range s.members {
		arrivals = append(arrivals, m.arrivals()...)
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.member.Cursor.TableId, b.member.Cursor.TableId))
	})

	before := options.Last
	if before.ID >= 0 {
		line = append(line, before)
	}
	for _, a := range arrivals {
		next := a.version
		next.ID = before.ID + 1
		next.Micros = max(a.order, before.Micros) // times never go back in a root
		a.member.steps = append(a.member.steps, step{number: next.ID, own: a.version})
		line = append(line, next)
		before = next
	}

	needsOwnVersion := len(arrivals) == 0 && (options.HasDeparted || len(line) == 0)
	if needsOwnVersion {
		line = append(line, lakes.Version{ID: before.ID + 1, Micros: max(options.Now, before.Micros)})
	}
	return line
}

func (m *member) arrivals() (arrivals []arrival) {
	if m.Source == nil {
		return nil
	}

	var order int64
	versions := m.Source.Outline().Versions
	for i, version := range versions {
		if m.isAtCursor(version) {
			continue
		}
		order = max(order, version.Micros)
		version.KeepsRows = version.KeepsRows && i > 0 && version.Follows(versions[i-1])
		arrivals = append(arrivals, arrival{member: m, version: version, order: order})
	}
	return arrivals
}

func (m *member) isAtCursor(version lakes.Version) bool {
	return !m.IsNew && version.ID == m.Cursor.Version && version.Stamp == m.Cursor.Stamp
}

// numberOf returns the number of the first step that sees a change which the table made at one of its own versions.
func (m *member) numberOf(own int64) int64 {
	at, _ := slices.BinarySearchFunc(m.steps, own, func(s step, own int64) int { return cmp.Compare(s.own.ID, own) })
	if at == len(m.steps) {
		return lakes.Open
	}
	return m.steps[at].number
}

// stepAt returns the last step up to a number.
func (m *member) stepAt(number int64) (last step, exists bool) {
	after, _ := slices.BinarySearchFunc(m.steps, number+1, func(s step, n int64) int { return cmp.Compare(s.number, n) })
	if after == 0 {
		return step{}, false
	}
	return m.steps[after-1], true
}

func (m *member) outline() *lakes.Table {
	since := m.numberOf(0)
	name := names.Table{Schema: m.Cursor.Schema, Name: m.Cursor.Name}
	table := &lakes.Table{Since: since, Names: []lakes.TableName{{Life: lakes.Life{Begin: since, End: lakes.Open}, Name: name}}}
	if m.Source == nil {
		return table
	}

	for _, own := range m.Source.Outline().Tables[lakes.OnlyTable].Redefinitions {
		if number := m.numberOf(own); number != lakes.Open {
			table.Redefinitions = append(table.Redefinitions, number)
		}
	}
	return table
}

// Outline returns the line of versions, after the root's last.
func (s *Source) Outline() *lakes.Outline { return s.outline }

// Define returns a table's columns.
func (s *Source) Define(table, version int64, notice lakes.Notice) (*schema.Definition, error) {
	m := s.members[table]
	last, _ := m.stepAt(version)
	return m.Source.Define(lakes.OnlyTable, last.own.ID, notice)
}

// Pieces returns the rows of some tables.
func (s *Source) Pieces(ctx context.Context, tables []int64, versions lakes.Versions, files lakes.Files) (pieces []*lakes.Piece, err error) {
	for _, table := range tables {
		m := s.members[table]
		if m.Source == nil {
			continue
		}
		own, err := m.Source.Pieces(ctx, []int64{lakes.OnlyTable}, m.Source.Outline().Versions, files)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", s.outline.Tables[table].LastName(), err)
		}

		for _, p := range own {
			piece := *p
			piece.Table = table
			piece.Life = lakes.Life{Begin: m.numberOf(p.Begin), End: m.numberOf(p.End)}
			if piece.Begin == piece.End && !m.IsNew && p.Has(m.Cursor.Version) { // only the root's last snapshot has it
				piece.Life = lakes.Life{Begin: s.last, End: s.last + 1}
			}
			if versions.See(piece.Life) {
				pieces = append(pieces, &piece)
			}
		}
	}
	return pieces, nil
}

// Cursors says how far each table has come at a version.
func (s *Source) Cursors(version int64) (cursors []*records.Cursor) {
	for _, id := range slices.Sorted(maps.Keys(s.members)) {
		m := s.members[id]
		last, hasMoved := m.stepAt(version)
		if m.IsNew && !hasMoved {
			continue
		}

		cursor := proto.CloneOf(m.Cursor)
		if hasMoved {
			cursor.Version = last.own.ID
			cursor.Stamp = last.own.Stamp
		}
		cursors = append(cursors, cursor)
	}
	return cursors
}

// Close closes the members' sources.
func (s *Source) Close(ctx context.Context) {
	for _, m := range s.members {
		if m.Source != nil {
			m.Source.Close(ctx)
		}
	}
}
