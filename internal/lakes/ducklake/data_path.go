package ducklake

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// findData settles where a catalog's files are, and where its relative paths start.
func (l *Lake) findData(ctx context.Context, c *contents) (err error) {
	home, hasHome := l.keeper.home()
	if hasHome {
		c.home = home.String()
	}

	c.data, err = l.parseDataPath(c)
	if err != nil {
		return err
	}
	if !hasHome {
		parent, _ := c.data.Split()
		c.home = parent.String()
		return nil
	}

	c.data = c.data.WithSettingsOf(home)
	_, isAtHome := home.KeyOf(c.data.String())
	if l.dataPath != "" || isAtHome || !isAbsolute(c.dataPath) {
		return nil
	}
	return l.findMovedData(ctx, c, home)
}

func isAbsolute(path string) bool { return filepath.IsAbs(path) || store.IsURL(path) }

func (l *Lake) parseDataPath(c *contents) (store.Location, error) {
	if l.dataPath != "" {
		return store.Parse(joinPath(c.home, pathPart{text: l.dataPath}))
	}
	if c.home == "" && !isAbsolute(c.dataPath) {
		return store.Location{}, fault.Invalid.Errorf("its data path, %q, is relative to wherever its writers run; say where it is with ‹data_path›", c.dataPath)
	}

	// Settings could send our credentials to a host of the catalog's choosing.
	path, _, hasSettings := strings.Cut(c.dataPath, "?")
	if hasSettings && store.IsURL(path) {
		return store.Location{}, fault.Invalid.Errorf("its data path, %s, has settings after a ?, which only you may give; pass it as ‹data_path›", path)
	}
	data, err := store.Parse(joinPath(c.home, pathPart{text: c.dataPath}))
	if err != nil {
		return store.Location{}, fault.Invalid.Errorf("its data path cannot be read: %s; say where the data is with ‹data_path›", err.Error())
	}
	return data, nil
}

// findMovedData looks for the data beside a catalog that records it as being elsewhere. If that says /old/lake/data,
// it tries data, lake/data and the catalog's own folder. Files have unique names, so finding two of them settles it.
func (l *Lake) findMovedData(ctx context.Context, c *contents, home store.Location) error {
	samples, err := c.readSamples(ctx)
	if err != nil || len(samples) == 0 {
		return err
	}
	beside, err := l.access.Places.Peek(ctx, home)
	if err != nil {
		return err
	}
	defer beside.Close()

	parent, last := c.data.Split()
	_, lastButOne := parent.Split()
	for _, folder := range []string{last, filepath.Join(lastButOne, last), ""} {
		isThere, err := hasAll(ctx, beside, folder, samples)
		if err != nil {
			return err
		}
		if isThere {
			c.data = home.Join(folder)
			return nil
		}
	}
	return nil
}

func hasAll(ctx context.Context, objects *store.Store, folder string, files []store.Info) (bool, error) {
	for _, file := range files {
		found, err := objects.Stat(ctx, filepath.Join(folder, file.Key))
		if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return false, errors.Join(err, context.Cause(ctx))
		}
		if err != nil || found.Size != file.Size {
			return false, nil
		}
	}
	return true, nil
}

// readSamples returns the newest and the oldest of the files with relative paths, by their keys under the data path.
// It prefers those that are still in use.
func (c *contents) readSamples(ctx context.Context) (samples []store.Info, err error) {
	const sample = `(SELECT table_id, path, file_size_bytes FROM @data_file WHERE coalesce(path_is_relative, true)
		ORDER BY end_snapshot DESC NULLS FIRST, data_file_id %s LIMIT 1)`
	query := fmt.Sprintf(sample+" UNION "+sample, "DESC", "ASC")

	err = c.catalog.with(ctx, func(session *engine.Session) error {
		var table, size int64
		var path string
		samples = nil
		r := &reader{ctx: ctx, session: session, catalog: c.catalog}
		return r.each(query, []any{&table, &path, &size}, func() {
			if key, isInside := c.keyOf(table, path); isInside {
				samples = append(samples, store.Info{Key: key, Size: size})
			}
		})
	})
	return samples, err
}

// keyOf returns the key, under the data path, of a table's file whose path is relative.
func (c *contents) keyOf(table int64, path string) (key string, isInside bool) {
	t := c.tables[table]
	if t == nil || len(t.names) == 0 {
		return "", false
	}
	location, err := c.locate(t, pathPart{text: path, relative: true})
	if err != nil {
		return "", false
	}
	return c.data.KeyOf(location.String())
}
