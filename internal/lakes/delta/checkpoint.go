package delta

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// checkpointReader reads the files of one checkpoint: its parts, and the sidecars in which those may keep their adds.
type checkpointReader struct {
	*table
	// rows counts those that have been read of all of them, nearly all of which are adds.
	rows atomic.Int64
}

// readCheckpoint returns the table as a checkpoint has it.
func (t *table) readCheckpoint(ctx context.Context, c checkpoint) (*snapshot, error) {
	r := &checkpointReader{table: t}
	parts, err := r.readEach(ctx, len(c.parts), func(ctx context.Context, i int) (*actions, error) {
		return r.readPart(ctx, c.parts[i])
	})
	if err != nil {
		return nil, err
	}
	whole := merge(parts)
	if err := checkCheckpoint(c, whole); err != nil {
		return nil, damaged(whole.origin, err)
	}

	sidecars, err := r.readEach(ctx, len(whole.sidecars), func(ctx context.Context, i int) (*actions, error) {
		return r.readSidecar(ctx, whole.origin, whole.sidecars[i])
	})
	if err != nil {
		return nil, err
	}
	for _, s := range sidecars {
		whole.files = append(whole.files, s.files...)
	}
	if err := checkAddsOnce(whole.files); err != nil {
		return nil, damaged(whole.origin, err)
	}

	s := &snapshot{version: c.version, protocol: whole.protocol, metadata: whole.metadata, files: map[string]*fileAction{}}
	for _, file := range whole.files {
		if !file.isRemove { // a checkpoint's removes only tell vacuum what it may delete
			s.files[file.identity] = file
		}
	}
	if err := t.access.CheckFileCount(len(s.files)); err != nil {
		return nil, fmt.Errorf("%s: %w", whole.origin, err)
	}
	return s, nil
}

func (r *checkpointReader) readEach(ctx context.Context, count int, read func(context.Context, int) (*actions, error)) ([]*actions, error) {
	const parallelFiles = 8

	all := make([]*actions, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for i := range all {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			all[i], err = read(ctx, i)
			return err
		})
	}
	return all, group.Wait()
}

func merge(parts []*actions) *actions {
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.files = append(whole.files, part.files...)
		whole.sidecars = append(whole.sidecars, part.sidecars...)
		if part.protocol != nil {
			whole.protocol = part.protocol
		}
		if part.metadata != nil {
			whole.metadata = part.metadata
		}
	}
	return whole
}

func checkCheckpoint(c checkpoint, whole *actions) error {
	own := whole.checkpointMetadata
	switch {
	case whole.protocol == nil:
		return errors.New("it has no protocol action")
	case whole.metadata == nil:
		return errors.New("it has no metaData action")
	case own == nil && c.hasUniqueName:
		return errors.New("it has no checkpointMetadata action")
	case own != nil && own.Version != c.version:
		return fmt.Errorf("it says that it is of version %d", own.Version)
	}
	return nil
}

func (r *checkpointReader) readPart(ctx context.Context, part store.Info) (all *actions, err error) {
	origin := r.folder.Location.Join(part.Key)
	if strings.HasSuffix(part.Key, ".json") {
		err = r.stream(ctx, part, func(text io.Reader) (err error) {
			all, err = parseActions(text, origin, r.access)
			return err
		})
		return all, err
	}

	local := r.access.Scratch.Name()
	defer os.Remove(local)
	if err := r.download(ctx, part, local); err != nil {
		return nil, r.access.Scratch.Hide(err)
	}
	return r.readParquet(ctx, local, origin)
}

// readSidecar goes by the name alone, since a sidecar is always in the table's own log, wherever that was once.
// The name is unique, so the file cannot be another table's.
func (r *checkpointReader) readSidecar(ctx context.Context, owner store.Location, s sidecar) (*actions, error) {
	identity, err := identityOf(s.Path)
	if err != nil {
		return nil, damaged(owner, err)
	}
	key := logFolder + "_sidecars/" + path.Base(identity)
	if store.CheckKey(key) != nil {
		return nil, damaged(owner, fmt.Errorf("%q is not the name of a sidecar", s.Path))
	}

	local := r.access.Scratch.Name()
	defer os.Remove(local)
	err = r.downloadUnlisted(ctx, key, local)
	if store.IsMissing(err) {
		return nil, damaged(owner, fmt.Errorf("its sidecar %s is missing", r.folder.Location.Join(key)))
	}
	if err != nil {
		return nil, r.access.Scratch.Hide(err)
	}
	return r.readParquet(ctx, local, r.folder.Location.Join(key))
}

// downloadUnlisted takes one request for a small file.
func (t *table) downloadUnlisted(ctx context.Context, key, path string) error {
	data, err := t.folder.ReadAll(ctx, key, requestBytes)
	if errors.Is(err, store.ErrSize) {
		return t.downloadLarge(ctx, key, path)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (t *table) downloadLarge(ctx context.Context, key, path string) error {
	file, err := t.folder.Stat(ctx, key)
	if err != nil {
		return err
	}
	file.Key = key
	return t.download(ctx, file, path)
}
