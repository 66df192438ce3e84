package plan

import (
	"context"

	"github.com/rlfs/rlfs/writer/internal/stage"
)

// workOnFound runs a search over a table's files, and some work on each in which it finds rows. The result for any other
// is zero. It passes over the files that an earlier attempt has searched.
func workOnFound[T any](ctx context.Context, p *Plan, t *table, search stage.Search, work func(context.Context, *stage.File, *stage.Found) (T, error)) ([]*draftFile, []T, error) {
	files, err := p.draftFiles(ctx, t, search.Condition)
	if err != nil {
		return nil, nil, err
	}

	key := p.workKey(t, "search", nil)
	results := make([]T, len(files))
	var unsearched []*stage.File
	var positions []int
	for i, f := range files {
		if earlier, isKnown := p.memory.results.Load(key.of(f.identity())); isKnown {
			results[i] = earlier.(T)
			continue
		}
		unsearched = append(unsearched, f.file)
		positions = append(positions, i)
	}

	err = p.job.Locate(ctx, unsearched, t.definition.Columns, search, func(ctx context.Context, i int, found *stage.Found) (err error) {
		results[positions[i]], err = work(ctx, unsearched[i], found)
		return err
	})
	if err != nil {
		return nil, nil, err
	}

	for _, i := range positions {
		p.memory.results.Store(key.of(files[i].identity()), results[i])
	}
	return files, results, nil
}
