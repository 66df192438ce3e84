package snapshots

import (
	"context"
	"slices"
	"unsafe"

	"github.com/rlfs/rlfs/catalog"
)

// verdicts are the answers to one question about each of a table's files.
type verdicts[V any] struct {
	files   []catalog.Entry
	answers []V
}

type verdictsKey struct {
	root       *Root
	table      uint64
	definition int64
	question   string
}

// judge answers a question about each of a part's files. The answer must follow from the file's records
// and the part's definition alone: the last ones are kept, so that a commit costs only its new files' records.
func judge[V any](ctx context.Context, p Part, question string, answer func(Detail) (V, error)) (verdicts[V], error) {
	files, err := p.Files(ctx)
	if err != nil {
		return verdicts[V]{}, err
	}
	key := verdictsKey{p.Root, p.State.ID, p.State.Definition, question}
	remembered, _ := p.Root.roots.remembered.Get(key)
	last, _ := remembered.(verdicts[V])

	now := verdicts[V]{files, make([]V, len(files))}
	var unknown []catalog.Entry
	var positions []int
	for i, file := range files {
		for len(last.files) > 0 && last.files[0].Number < file.Number {
			last.files, last.answers = last.files[1:], last.answers[1:]
		}
		if len(last.files) > 0 && last.files[0].FileID == file.FileID {
			now.answers[i] = last.answers[0]
			continue
		}
		unknown = append(unknown, file)
		positions = append(positions, i)
	}

	err = p.EachDetail(ctx, unknown, func(file Detail) (err error) {
		now.answers[positions[0]], err = answer(file)
		positions = positions[1:]
		return err
	})
	if err != nil {
		return verdicts[V]{}, err
	}

	var sample V
	p.Root.roots.remembered.Put(key, now, int64(len(files))*(entrySize+int64(unsafe.Sizeof(sample))))
	return now, nil
}

// where returns the files that got an answer.
func where[V comparable](v verdicts[V], answer V) (files []catalog.Entry) {
	for i, file := range v.files {
		if v.answers[i] == answer {
			files = append(files, file)
		}
	}
	return slices.Clip(files)
}
