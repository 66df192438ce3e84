package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// without returns some files, less the rows that a search finds in them. They are not a table's own, so nothing is remembered.
func (p *Plan) without(ctx context.Context, files []*stage.File, columns []*schema.Column, search stage.Search, staysLocal bool) ([]*stage.File, error) {
	left := make([][]*stage.File, len(files))
	for i, f := range files {
		left[i] = []*stage.File{f}
	}

	err := p.job.Locate(ctx, files, columns, search, func(ctx context.Context, i int, found *stage.Found) error {
		selector := found.Selector()
		selector.Forget = true
		selector.StaysLocal = staysLocal
		cut, err := p.job.Cut(ctx, files[i], columns, selector)
		left[i] = cut.Kept
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(left...), nil
}

// netOf takes the rows that two lists of files have in common out of both, a copy for a copy.
func (p *Plan) netOf(ctx context.Context, columns []*schema.Column, inserted, deleted []*stage.File) (netInserted, netDeleted []*stage.File, err error) {
	if len(inserted) == 0 || len(deleted) == 0 {
		return inserted, deleted, nil
	}

	netInserted, err = p.subtract(ctx, columns, inserted, deleted)
	if err != nil {
		return nil, nil, err
	}
	netDeleted, err = p.subtract(ctx, columns, deleted, inserted)
	return netInserted, netDeleted, err
}

const copiesSQL = `
	SELECT n[1], n[2] FROM %s JOIN wanted USING (content)
	QUALIFY row_number() OVER (PARTITION BY content ORDER BY n) <= copies`

// subtract takes out of some files as many copies of each row as others have.
func (p *Plan) subtract(ctx context.Context, columns []*schema.Column, files, others []*stage.File) ([]*stage.File, error) {
	source, err := p.job.Source(ctx, others)
	if err != nil {
		return nil, err
	}

	findCopies := func(s *engine.Session, rows stage.Rows) (string, error) {
		theirs, err := s.Digests(source, columns, "0")
		if err != nil {
			return "", err
		}
		err = s.Exec("CREATE OR REPLACE TEMP TABLE wanted AS SELECT content, count(*) AS copies FROM " + theirs + " GROUP BY content")
		if err != nil {
			return "", err
		}
		ours, err := s.Digests(rows.SQL, columns, "["+rows.Place()+"]")
		return fmt.Sprintf(copiesSQL, ours), err
	}
	search := stage.Search{Condition: withinAll(columns, others), Reads: everyColumn, Match: &stage.SearchQuery{SQL: findCopies}, AtOnce: true}
	return p.without(ctx, files, columns, search, false)
}

func everyColumn(*schema.Column) bool { return true }

// withinAll is what a file's stats must allow for it to have, in some columns, the values of a row of other files.
func withinAll(columns []*schema.Column, files []*stage.File) *scalar.Condition {
	condition := &scalar.Condition{}
	for _, c := range columns {
		condition.All = append(condition.All, within(c, files))
	}
	return condition
}

// netFeed takes out of a draft's change feed the rows that one mutation revised and a later one changed again.
// They were in no snapshot.
func (p *Plan) netFeed(ctx context.Context, t *table) error {
	var inserted, deleted []*stage.File
	for _, f := range t.added {
		switch {
		case f.holdsDeletedRows():
			deleted = append(deleted, f.file)
		case f.isOnlyInFeed():
			inserted = append(inserted, f.file)
		}
	}
	if len(inserted) == 0 {
		return nil
	}

	inserted, deleted, err := p.netOf(ctx, t.definition.Columns, inserted, deleted)
	if err != nil {
		return err
	}
	t.added = t.addedToTable()
	t.add(records.Origin_ORIGIN_DELETED, deleted...)
	t.addToFeed(inserted...)
	return nil
}
