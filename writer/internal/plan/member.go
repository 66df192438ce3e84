package plan

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// member is a file of a table's draft: one of the base's, or a new one.
type member struct {
	entry  catalog.Entry // zero for a new file
	file   *stage.File
	origin records.Origin
}

func (m *member) isStored() bool { return m.entry.Number != 0 }

// holdsDeletedRows reports whether the file is only for the change feed, and no part of the table.
func (m *member) holdsDeletedRows() bool { return m.origin == records.Origin_ORIGIN_DELETED }

func (m *member) objects() []*records.ObjectUse { return m.file.Record(m.origin).Objects }

// identity is equal for one file in two attempts at a request.
func (m *member) identity() any {
	if m.isStored() {
		return m.entry.FileID
	}
	return m.file
}

// successorOrigin is the origin of a file that carries on the member's rows.
func (m *member) successorOrigin() records.Origin {
	if m.isStored() {
		return records.Origin_ORIGIN_CARRIED
	}
	return m.origin
}

// listFiles fills t.stored, the first time that it is called.
func (p *Plan) listFiles(ctx context.Context, t *table) error {
	if t.listed || t.base == nil {
		return nil
	}

	entries, err := p.catalog.Files(ctx, t.base)
	if err != nil {
		return err
	}
	t.stored = entries
	t.listed = true
	return nil
}

// members returns the draft's files whose stats allow a condition, or with nil all of them. It makes
// the plan rest on there being no others.
func (p *Plan) members(ctx context.Context, t *table, condition *scalar.Condition) (members []*member, err error) {
	if err := p.listFiles(ctx, t); err != nil {
		return nil, err
	}
	t.restsOnAllFiles = true

	if len(t.stored) > 0 {
		members, err = p.storedMembers(ctx, t.base.ID, t.stored, condition)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range t.added {
		if !m.holdsDeletedRows() && condition.MayHold(m.file.Stats, m.file.Rows) {
			members = append(members, m)
		}
	}
	return members, nil
}

// storedMembers reads the records of those entries whose stats allow a condition.
func (p *Plan) storedMembers(ctx context.Context, id uint64, entries []catalog.Entry, condition *scalar.Condition) ([]*member, error) {
	var matching []catalog.Entry
	var stats []*records.Stats
	err := p.catalog.EachStats(ctx, id, entries, func(i int, s *records.Stats) error {
		if condition.MayHold(s, entries[i].Rows) {
			matching = append(matching, entries[i])
			stats = append(stats, s)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var members []*member
	err = p.catalog.EachFile(ctx, id, matching, func(i int, record *records.File) error {
		members = append(members, &member{entry: matching[i], file: stage.Stored(record, stats[i]), origin: record.Origin})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return members, nil
}

// withLayouts completes stored files that are to be added again as they are.
func (p *Plan) withLayouts(ctx context.Context, id uint64, members []*member) (files []*stage.File, err error) {
	for _, m := range members {
		if m.isStored() && m.file.Size >= stage.LayoutFrom {
			m.file.Layout, err = p.catalog.Layout(ctx, id, m.entry.Number)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, m.file)
	}
	return files, nil
}

func numbersOf(entries []catalog.Entry) map[uint64]bool {
	numbers := make(map[uint64]bool, len(entries))
	for _, e := range entries {
		numbers[e.Number] = true
	}
	return numbers
}
