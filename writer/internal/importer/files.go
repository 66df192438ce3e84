package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const parallelPieces = 16

// sourceFiles finds, pins and copies the files of a source. It is the source's lakes.Files.
type sourceFiles struct {
	job     *stage.Job
	allow   func(ctx context.Context, prefix store.Location, remember bool) error
	outline *lakes.Outline
	inPlace bool

	mu sync.Mutex
	// allowed are the prefixes that the writer may read by now.
	allowed []store.Location
	// pinned has files where the source has them, and fetched the files that pieces are made from.
	pinned, fetched map[*lakes.File]*stage.File
}

func newSourceFiles(writer Writer, outline *lakes.Outline, inPlace bool) *sourceFiles {
	return &sourceFiles{
		job:     writer.Job,
		allow:   writer.Allow,
		outline: outline,
		inPlace: inPlace,
		pinned:  map[*lakes.File]*stage.File{},
		fetched: map[*lakes.File]*stage.File{},
	}
}

// reach lets the writer read a file.
func (f *sourceFiles) reach(ctx context.Context, file store.Location) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.ContainsFunc(f.allowed, func(prefix store.Location) bool { return isUnder(file, prefix) }) {
		return nil
	}

	prefix, err := prefixFor(file, f.outline.Data)
	if err != nil {
		return err
	}
	if err := f.allow(ctx, prefix, f.inPlace); err != nil {
		return err
	}
	f.allowed = append(f.allowed, prefix)

	if f.inPlace && store.IsOutside(f.job.Data.Places.Name(file)) {
		f.job.Notice("the data stays outside the root, so mounts need ‹allow_data› %s", prefix)
	}
	return nil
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
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoRoot) {
		return nil, fault.NotFound.Errorf("the %s's file %s is missing; if its data has moved, say where with ‹data_path›; else a new root can do without it, by starting after it was dropped (‹from_snapshot›) or by choosing other tables (‹table›)",
			f.outline.Kind, location)
	}
	return file, err
}

// pin is open for a file that many pieces may share. It asks the store once.
func (f *sourceFiles) pin(ctx context.Context, file *lakes.File) (*stage.File, error) {
	f.mu.Lock()
	pinned := f.pinned[file]
	f.mu.Unlock()
	if pinned != nil {
		return pinned, nil
	}

	pinned, err := f.open(ctx, file.Location)
	if err != nil {
		return nil, err
	}
	if pinned.Size != file.Size {
		return nil, fault.Invalid.Errorf("the %s's file %s has %d bytes, not the %d in its catalog; restore it, or skip its snapshots with ‹from_snapshot›",
			f.outline.Kind, file.Location, pinned.Size, file.Size)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.pinned[file] = pinned
	return pinned, nil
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
		return pinned, err
	}

	copies, err := f.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		copied, err := scope.Detach(ctx, pinned, func(string) bool { return true })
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
	parsed, err := f.job.Footer(ctx, pinned)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file.Location, err)
	}

	at := schema.Index(parsed.Columns, name)
	if at < 0 || parsed.Rows == 0 {
		return "", nil
	}
	return f.job.Subset(ctx, pinned, parsed, parsed.Groups, parsed.Columns[at:at+1])
}

// Each runs work for each of count items.
func (f *sourceFiles) Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error {
	return f.job.Each(ctx, step, count, work)
}
