// Package holders finds where a root still has some rows of a table, for whoever has to erase them. It only reads.
//
// A row can last in two ways. A file may have it, which is tested by reading the file. Or its bytes may lie in an object that
// other files still use. Nothing describes those bytes any more, so any object that has removed bytes counts.
package holders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// The kinds of Holder.
const (
	Head    = "head"
	History = "history"
	Tag     = "tag"
	Branch  = "branch"
	Adopted = "adopted"
	GC      = "gc"
)

// kinds are in the order in which to deal with them.
var kinds = []string{Head, Branch, Tag, History, Adopted, GC}

// Holder is one reason for which a root still has some rows. Fields are only ever added.
type Holder struct {
	Kind string `json:"kind"`
	// Table may be a clone of the one that was asked about.
	Table string `json:"table"`
	// Name is the tag's, the branch's or the adopted file's.
	Name string `json:"name"`
	// IsCertain is set if the rows can be read there. Otherwise it keeps an object that may still have their bytes.
	IsCertain bool `json:"certain"`
}

// Find returns the holders of the rows that meet a condition, in every table that has had a name, and in their clones.
func Find(ctx context.Context, job *stage.Job, current *catalog.Catalog, table, where string) ([]Holder, error) {
	name, err := names.ParseTable(table)
	if err != nil {
		return nil, err
	}
	named, err := plan.TablesOnceNamed(ctx, current, name)
	if err != nil {
		return nil, err
	}
	matcher, err := plan.NewMatcher(ctx, job, current, named[len(named)-1], where)
	if err != nil {
		return nil, err
	}

	s := &search{job: job, matcher: matcher, main: current.MainLine(), families: map[uint64]bool{}, objects: objects{}}
	for _, t := range named {
		s.families[t.Family()] = true
	}
	if err := s.readLines(ctx); err != nil {
		return nil, err
	}
	return s.holders(ctx)
}

// holders lists each once, as certain if any of its files is.
func (s *search) holders(ctx context.Context) ([]Holder, error) {
	isCertain := map[Holder]bool{}
	for _, f := range s.files {
		found, err := s.holdersOf(ctx, f)
		if err != nil {
			return nil, err
		}
		for _, holder := range found {
			isCertain[holder] = isCertain[holder] || f.hasRows
		}
	}

	all := slices.SortedFunc(maps.Keys(isCertain), func(a, b Holder) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), cmp.Compare(a.Table, b.Table), cmp.Compare(a.Name, b.Name))
	})
	for i, holder := range all {
		all[i].IsCertain = isCertain[holder]
	}
	return all, nil
}

// holdersOf returns what keeps a file, if that has the rows or may keep their bytes.
func (s *search) holdersOf(ctx context.Context, f file) (found []Holder, err error) {
	keepsBytes := false
	for _, name := range s.objects.suspect(f.objects) {
		object, err := s.main.Object(ctx, name)
		if err != nil {
			return nil, err
		}
		if object.GetOwned() {
			keepsBytes = true
		} else {
			found = append(found, Holder{Kind: Adopted, Table: f.table, Name: name})
		}
	}

	if f.hasRows || keepsBytes {
		found = append(found, f.keepers...)
	}
	return found, nil
}

// String says what has the rows, and how to make it let go.
func (h Holder) String() string {
	has := "may keep their bytes in"
	if h.IsCertain {
		has = "has them in"
	}

	switch {
	case h.Kind == Head && h.IsCertain:
		return fmt.Sprintf("the head has them in %s; delete them there", h.Table)
	case h.Kind == Head:
		return fmt.Sprintf("the head %s %s; compact that table", has, h.Table)
	case h.Kind == Branch:
		return fmt.Sprintf("the branch %s %s %s; publish it or discard it", h.Name, has, h.Table)
	case h.Kind == Tag:
		return fmt.Sprintf("the tag %s %s %s; expire that table, which keeps the tag for the others", h.Name, has, h.Table)
	case h.Kind == History:
		return fmt.Sprintf("the history %s %s; expire that table", has, h.Table)
	case h.Kind == Adopted:
		return fmt.Sprintf("the file %s, which %s adopted, may have them; rlfs never deletes it, so load the table afresh, and delete it yourself", h.Name, h.Table)
	case h.Name != "":
		return fmt.Sprintf("the branch %s has ended, and gc has yet to delete its files of %s", h.Name, h.Table)
	}
	return fmt.Sprintf("gc has yet to delete files of %s", h.Table)
}
