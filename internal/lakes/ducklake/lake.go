package ducklake

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// keeper is where a catalog is kept: in a file, or in a server. One call runs at a time.
type keeper interface {
	// version returns, cheaply, a text that changes when the catalog does. It is called only after a copy.
	version(ctx context.Context) (string, error)
	// copy writes the catalog as a DuckDB file. The copy is at least as new as the version that it returns.
	// It returns a version with an error too, if that is due to what the catalog holds.
	copy(ctx context.Context, to string) (version string, err error)
	// home returns the place of the folder that holds the catalog, if there is one.
	home() (folder store.Location, exists bool)
	close()
}

// Lake is a DuckLake as a lakes.Lake.
//
// It keeps only the newest copy of the catalog, and each open Source keeps the one that it was opened with.
// A State keeps none, and opens its versions in the newest copy. That has all the history that has not expired,
// and it alone knows where the rows are once DuckLake has merged or flushed them.
type Lake struct {
	access lakes.Access
	keeper keeper
	// name is the address, fit to be shown.
	name     string
	dataPath string

	// version is that of the catalog at the last copy, and problem is why that copy could not be read. Only Look uses them.
	version string
	problem error

	// mu guards the fields below. The Lake holds the copy of newest.
	mu     sync.Mutex
	newest *state
	closed bool
}

var errClosed = errors.New("the DuckLake has been closed")

// New returns the DuckLake at an address, which is a catalog file's path or URL, or starts with ducklake:.
// dataPath, if set, replaces the one that the catalog records. Nothing is read before the first Look, which allows the data path.
func New(ctx context.Context, access lakes.Access, address, dataPath string) (lakes.Lake, error) {
	name := Redact(address)
	keeper, err := newKeeper(ctx, access, address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Lake{access: access, keeper: keeper, name: name, dataPath: dataPath}, nil
}

// Look copies the catalog again if it has changed.
func (l *Lake) Look(ctx context.Context) (lakes.State, error) {
	if err := l.refresh(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", l.name, l.access.Scratch.Hide(err))
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	return l.newest, nil
}

func (l *Lake) refresh(ctx context.Context) error {
	if l.version != "" {
		version, err := l.keeper.version(ctx)
		if err != nil {
			return err
		}
		if version == l.version {
			return l.problem
		}
	}

	catalog := newCatalogCopy(l.access.Engine, l.access.Scratch.Name(), l.name)
	defer catalog.release(ctx)
	version, err := l.load(ctx, catalog)
	if err != nil && !fault.Invalid.Is(err) {
		return err // and the next look tries again
	}
	l.version = version
	l.problem = err
	return err
}

// load fills a copy, and makes it the newest.
func (l *Lake) load(ctx context.Context, catalog *catalogCopy) (version string, err error) {
	version, err = l.keeper.copy(ctx, catalog.path)
	if err != nil {
		return version, err
	}
	c := &contents{catalog: catalog}
	c.metadata, err = readMetadata(ctx, catalog)
	if err != nil {
		return version, err
	}
	history, err := readHistory(ctx, c)
	if err != nil {
		return version, err
	}

	if err := l.findData(ctx, c); err != nil {
		return version, err
	}
	if _, err := l.access.Folder(ctx, c.data); err != nil {
		return version, err
	}

	l.replaceNewest(ctx, &state{lake: l, contents: c, history: history, summary: c.outline(history.versions)})
	return version, nil
}

// replaceNewest does nothing once the lake has been closed.
func (l *Lake) replaceNewest(ctx context.Context, next *state) {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return
	}
	old := l.newest
	next.contents.catalog.hold()
	l.newest = next
	l.mu.Unlock()

	if old != nil {
		old.contents.catalog.release(ctx)
	}
}

// open returns some versions as the newest copy has them.
func (l *Lake) open(versions lakes.Versions) (lakes.Source, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}

	for _, version := range versions {
		now, err := l.newest.find(version.ID)
		if err != nil {
			return nil, err
		}
		if now.Stamp != version.Stamp {
			return nil, fault.NotFound.Errorf("the DuckLake has been replaced, and its snapshot %d is now another", version.ID)
		}
	}

	l.newest.contents.catalog.hold()
	return &Source{contents: l.newest.contents, versions: versions, access: l.access}, nil
}

// Close leaves the Sources that are open working.
func (l *Lake) Close(ctx context.Context) {
	l.mu.Lock()
	last := l.newest
	l.newest = nil
	l.closed = true
	l.mu.Unlock()

	if last != nil {
		last.contents.catalog.release(ctx)
	}
	l.keeper.close()
}
