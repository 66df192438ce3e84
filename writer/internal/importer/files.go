package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const parallelPieces = 16

// sourceFiles finds, pins and copies the files of a source. It is the source's lakes.Files.
type sourceFiles struct {
	job     *stage.Job
	allow   func(ctx context.Context, prefix store.Location, remember bool) error
	outline *lakes.Outline
	policy
	// keyCopies are the paths of local files with the columns by which files of keys delete.
	keyCopies *memo.Cache[keyCopy, string]

	mu sync.Mutex
	// allowed are the prefixes that the writer may read by now.
	allowed []store.Location
	// pinned has files where the source has them, and fetched the files that pieces are made from.
	pinned  map[store.Location]pinnedFile
	fetched map[*lakes.File]*stage.File
}

func newSourceFiles(writer Writer, outline *lakes.Outline, p policy) *sourceFiles {
	return &sourceFiles{
		job:     writer.Job,
		allow:   writer.Allow,
		outline: outline,
		policy:  p,
		pinned:  map[store.Location]pinnedFile{},
		fetched: map[*lakes.File]*stage.File{},

		keyCopies: memo.New[keyCopy, string](math.MaxInt64),
	}
}

// reach lets the writer read a file.
func (f *sourceFiles) reach(ctx context.Context, file store.Location) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.ContainsFunc(f.allowed, func(prefix store.Location) bool { return isUnder(file, prefix) }) {
		return nil
	}

	prefix, err := f.prefixToAllow(file)
	if err != nil {
		return err
	}
	if err := f.allow(ctx, prefix, f.inPlace); err != nil {
		return err
	}
	f.allowed = append(f.allowed, prefix)

	if f.inPlace && !f.isMirror && store.IsOutside(f.job.Data.Places.Name(file)) {
		f.job.Notice("the data stays outside the root, so mounts need ‹allow_data› %s", prefix)
	}
	return nil
}

// prefixToAllow returns what holds a file. It refuses a place that neither the user nor the source's own name has allowed.
func (f *sourceFiles) prefixToAllow(file store.Location) (store.Location, error) {
	isInOwnFolder := f.outline.Data != store.Location{} && isUnder(file, f.outline.Data)
	if f.reachesAnywhere || isInOwnFolder {
		return prefixFor(file, f.outline.Data)
	}
	holder, _, err := f.job.Data.Places.Find(f.job.Data.Places.Name(file))
	if err != nil {
		return store.Location{}, err
	}
	return holder.Location, nil
}

func isUnder(file, prefix store.Location) bool {
	_, inside := prefix.KeyOf(file.String())
	return inside
}

// prefixFor returns the source's data folder if that holds a file, and else the folder above the file's Hive folders.
func prefixFor(file, data store.Location) (store.Location, error) {
	if isUnder(file, data) {
		return data, nil
	}

	folder, name := file.Split()
	if name == "" {
		return store.Location{}, fault.Invalid.Errorf("%s is not a file's path", file)
	}
	for {
		parent, last := folder.Split()
		if !strings.Contains(last, "=") {
			return folder, nil
		}
		folder = parent
	}
}

// open registers the present version of a file.
func (f *sourceFiles) open(ctx context.Context, location store.Location) (*stage.File, error) {
	if err := f.reach(ctx, location); err != nil {
		return nil, err
	}
	file, err := f.job.Register(ctx, f.job.Data.Places.Name(location), false)
	return file, f.explainMissing(location, err)
}

// ErrMissingFile marks a file that a lake's metadata names, and that is not there.
var ErrMissingFile = errors.New("is missing")

func (f *sourceFiles) explainMissing(location store.Location, err error) error {
	if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrNoRoot) {
		return err
	}
	return fault.NotFound.Errorf("the %s's file %s %w; %s", f.outline.Kind, location, ErrMissingFile, f.missingAdvice)
}

// pinnedFile is a source's file where the source has it.
type pinnedFile struct {
	*stage.File
	modified time.Time
}

// pin is open for a Parquet file that many pieces may share. It asks the store once.
func (f *sourceFiles) pin(ctx context.Context, file *lakes.File) (pinnedFile, error) {
	f.mu.Lock()
	pinned, isPinned := f.pinned[file.Location]
	f.mu.Unlock()
	if isPinned {
		return pinned, nil
	}

	pinned, err := f.pinAfresh(ctx, file)
	if err != nil {
		return pinnedFile{}, err
	}
	if pinned.Size != file.Size && !file.SizeIsHint {
		return pinnedFile{}, fault.Invalid.Errorf("the %s's file %s has %d bytes, not the %d in its catalog; %s",
			f.outline.Kind, file.Location, pinned.Size, file.Size, f.resizedAdvice)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.pinned[file.Location] = pinned
	return pinned, nil
}

// modified is when a file that has been pinned was written.
func (f *sourceFiles) modified(file *lakes.File) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pinned[file.Location].modified
}

func (f *sourceFiles) pinAfresh(ctx context.Context, file *lakes.File) (pinnedFile, error) {
	if err := f.reach(ctx, file.Location); err != nil {
		return pinnedFile{}, err
	}
	name := f.job.Data.Places.Name(file.Location)

	if file.Seen != nil {
		pinned, err := f.job.PinSeen(name, file.Seen.Object, file.Seen.Tail)
		return pinnedFile{File: pinned, modified: file.Seen.Object.Modified}, err
	}
	pinned, info, err := f.job.Pin(ctx, name, file.Size)
	return pinnedFile{File: pinned, modified: info.Modified}, f.explainMissing(file.Location, err)
}

// fetch readies the files that pieces are about to be made from. Unless they stay in place, each is
// copied into the root once, and all its pieces are extents of that copy. No piece may be in the making meanwhile.
func (f *sourceFiles) fetch(ctx context.Context, pieces []*placedPiece) error {
	var missing []*lakes.File
	tableOf := map[*lakes.File]int64{}
	for _, p := range pieces {
		_, listed := tableOf[p.File]
		if p.File == nil || p.Problem != nil || listed || f.fetched[p.File] != nil {
			continue
		}
		missing = append(missing, p.File)
		tableOf[p.File] = p.Table
	}

	files := make([]*stage.File, len(missing))
	err := stage.Parallel(ctx, parallelPieces, len(missing), func(ctx context.Context, i int) (err error) {
		files[i], err = f.fetchOne(ctx, missing[i])
		return err
	})
	if err != nil {
		return err
	}

	byTable := map[int64][]*stage.File{}
	for i, file := range missing {
		f.fetched[file] = files[i]
		byTable[tableOf[file]] = append(byTable[tableOf[file]], files[i])
	}
	for _, id := range slices.Sorted(maps.Keys(byTable)) {
		if err := f.job.Store(ctx, byTable[id]); err != nil {
			return err
		}
	}
	return nil
}

func (f *sourceFiles) fetchOne(ctx context.Context, file *lakes.File) (*stage.File, error) {
	pinned, err := f.pin(ctx, file)
	if err != nil || f.inPlace {
		return pinned.File, err
	}

	copies, err := f.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		copied, err := scope.Detach(ctx, pinned.File, func(string) bool { return true })
		return []*stage.File{copied}, err
	})
	if err != nil {
		return nil, err
	}
	return copies[0], nil
}

// With calls use with a local copy of a file.
func (f *sourceFiles) With(ctx context.Context, location store.Location, use func(path string) error) error {
	file, err := f.open(ctx, location)
	if err != nil {
		return err
	}

	_, err = f.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		path, err := scope.Path(ctx, file)
		if err != nil {
			return nil, err
		}
		return nil, use(path)
	})
	return err
}

// Column copies one column of a file.
func (f *sourceFiles) Column(ctx context.Context, file *lakes.File, name string) (string, error) {
	pinned, err := f.pin(ctx, file)
	if err != nil {
		return "", err
	}
	parsed, err := f.job.Footer(ctx, pinned.File)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file.Location, err)
	}

	at := schema.Index(parsed.Columns, name)
	if at < 0 || parsed.Rows == 0 {
		return "", nil
	}
	return f.job.Subset(ctx, pinned.File, parsed, parsed.Groups, parsed.Columns[at:at+1])
}

// Each runs work for each of count items.
func (f *sourceFiles) Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error {
	f.job.Begin(step, int64(count))
	return stage.Parallel(ctx, lakes.ParallelRequests, count, func(ctx context.Context, i int) error {
		defer f.job.Advance(1)
		return work(ctx, i)
	})
}
