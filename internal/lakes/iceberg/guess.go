package iceberg

import (
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// guess chooses a metadata file by the names in the folder alone.
func (f *folderFinder) guess(ctx context.Context) (choice, error) {
	seen := newListing(f.objects, byCatalog)
	if err := seen.readOn(ctx); err != nil {
		return choice{}, err
	}

	// A table can go from Hadoop's naming to a catalog's, and a table that goes the other way has a hint.
	if len(seen.files) == 0 {
		hadoop := newListing(f.objects, byHadoop)
		if err := hadoop.readOn(ctx); err != nil {
			return choice{}, err
		}
		if len(hadoop.files) > 0 {
			return f.chooseHighest(ctx, hadoop)
		}
	}

	// The oldest files may have been deleted, and then the others lie somewhere among the manifests.
	for len(seen.files) == 0 && !seen.isWhole {
		if err := seen.readOn(ctx); err != nil {
			return choice{}, err
		}
	}
	if len(seen.files) == 0 {
		return f.onlyFile(ctx)
	}

	if err := seen.climb(ctx); err != nil {
		return choice{}, err
	}
	if seen.mayMislead() {
		if err := seen.readAll(ctx); err != nil {
			return choice{}, err
		}
	}
	return f.chooseAmong(ctx, seen, seen.ends())
}

// onlyFile takes a metadata file that has no number, if a small folder has no other.
func (f *folderFinder) onlyFile(ctx context.Context) (choice, error) {
	page, err := f.objects.List(ctx, metadataFolder, "", pageSize)
	if err != nil {
		return choice{}, err
	}
	isSmall := len(page) < pageSize
	files := slices.DeleteFunc(page, func(object store.Info) bool {
		_, isMetadata := metadataStem(object.Key)
		return !isMetadata
	})
	if !isSmall || len(files) != 1 {
		return choice{}, f.noTable()
	}

	parsed, err := f.read(ctx, files[0])
	return choice{file: files[0], parsed: parsed, isByName: true}, err
}

// chooseHighest goes on from the files that have been seen to those with the highest number.
func (f *folderFinder) chooseHighest(ctx context.Context, seen *listing) (choice, error) {
	if err := seen.climb(ctx); err != nil {
		return choice{}, err
	}
	return f.chooseAmong(ctx, seen, []int64{seen.highest})
}

// ends returns the numbers at which a table's files may end, the highest first. A table that is dropped without its
// files, and made again in the same folder, counts from zero again. So the highest number may be the old table's.
func (l *listing) ends() []int64 {
	ends := []int64{l.highest}
	if !l.isWhole {
		return ends
	}

	const most = 8
	wasMadeAgain := len(l.first()) > 1
	for _, number := range slices.Sorted(maps.Keys(l.files)) {
		here, next := len(l.files[number]), len(l.files[number+1])
		oneTableEnds := wasMadeAgain && next < here
		isEnd := next == 0 || oneTableEnds
		if isEnd && number != l.highest {
			ends = append(ends, number)
		}
	}

	slices.SortStableFunc(ends[1:], func(a, b int64) int { return l.lastWritten(b).Compare(l.lastWritten(a)) })
	return ends[:min(len(ends), most)]
}

// chooseAmong chooses among the files with some numbers, of which the first is the highest. Of different
// tables, the one that was changed last is taken. Within one table, the numbers decide.
func (f *folderFinder) chooseAmong(ctx context.Context, seen *listing, numbers []int64) (choice, error) {
	var candidates []choice
	for _, number := range numbers {
		for _, file := range seen.files[number] {
			parsed, err := f.read(ctx, file)
			if err != nil {
				return choice{}, err
			}
			candidates = append(candidates, choice{file: file, parsed: parsed, naming: seen.naming, number: number})
		}
	}

	best := candidates[0]
	for _, other := range candidates {
		if other.supersedes(best) {
			best = other
		}
	}
	for _, other := range candidates {
		if other.rivals(best) {
			return choice{}, f.undecided(best.file, other.file)
		}
	}

	best.around = seen.around(best.number)
	best.first = seen.first()
	best.isShadowed = best.number != seen.highest
	return best, nil
}

func (c choice) supersedes(other choice) bool {
	if c.parsed.mark == other.parsed.mark {
		return c.number > other.number
	}
	return c.parsed.UpdatedMillis > other.parsed.UpdatedMillis
}

// rivals reports whether two writers tried to make one commit. Only their catalog knows which of them did.
func (c choice) rivals(other choice) bool {
	isSameCommit := c.parsed.mark == other.parsed.mark && c.number == other.number
	return isSameCommit && c.parsed.digest != other.parsed.digest
}

func (f *folderFinder) undecided(one, other store.Info) error {
	return fault.Invalid.Errorf("%s and %s have the same number, and only the table's catalog knows which was committed; name the catalog, or one of the files",
		f.objects.Location.Join(one.Key), f.objects.Location.Join(other.Key))
}
