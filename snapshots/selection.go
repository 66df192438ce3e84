package snapshots

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/snapshots/internal/verdict"
)

type verdictsKey struct {
	root       *Root
	table      uint64
	definition int64
	question   string
}

// judge answers a question about each of a part's files. The answer must follow from the file's records and the part's
// definition alone, because the last answers are remembered, so that a commit costs only its new files' records.
func judge[V comparable](ctx context.Context, p Part, question string, decide func(Detail) (V, error)) (verdict.Set[V], error) {
	files, err := p.Files(ctx)
	if err != nil {
		return verdict.Set[V]{}, err
	}
	key := verdictsKey{root: p.Root, table: p.State.ID, definition: p.State.Definition, question: question}
	remembered, _ := p.Root.roots.remembered.Get(key)
	last, _ := remembered.(verdict.Set[V]) // the zero Set if there is none

	now, err := last.For(files, func(unknown []catalog.Entry, answer func(V)) error {
		return p.EachDetail(ctx, unknown, func(file Detail) error {
			decided, err := decide(file)
			if err != nil {
				return err
			}
			answer(decided)
			return nil
		})
	})
	if err != nil {
		return verdict.Set[V]{}, err
	}

	p.Root.roots.remembered.Put(key, now, now.Footprint())
	return now, nil
}

// fileTest says whether a file is to be selected.
type fileTest func(Detail) (bool, error)

type selectionKey struct{ version, name string }

// selectionCost allows for slices that have grown to twice their length.
func selectionCost(selected Listing) int64 { return 2 * int64(selected.Len()) * entrySize }

// selectFiles returns the files that pass a test, which testFor makes for each part. The name stands for
// the test: a table's selection of one name is made once.
func (t *Table) selectFiles(ctx context.Context, name string, testFor func(Part) (fileTest, error)) (Listing, error) {
	key := selectionKey{version: t.Version(), name: name}
	return remember(ctx, t.Point.Lake.roots, key, selectionCost, func() (Listing, error) {
		selected := make(Listing, len(t.Parts))
		err := each(t.Parts, func(i int, part Part) error {
			test, err := testFor(part)
			if err != nil {
				return err
			}
			verdicts, err := judge(ctx, part, name, test)
			if err != nil {
				return err
			}
			selected[i] = verdicts.Where(true)
			return nil
		})
		if err != nil {
			return nil, err
		}
		return selected, nil
	})
}
