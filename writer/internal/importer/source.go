package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// source is a DuckLake, whose catalog is read from a private copy. DuckDB would lock the original
// against the process that writes it, and fail if that has it open.
type source struct {
	*ducklake.Catalog
	job      *stage.Job
	database string
	// home is the catalog's folder, and data where its files are.
	home string
	data store.Location
}

func openSource(ctx context.Context, job *stage.Job, request *api.ImportRequest) (*source, error) {
	if !filepath.IsAbs(request.Catalog) {
		return nil, fault.Usage.Errorf("the catalog's path must be absolute")
	}
	copied, err := job.TempPath()
	if err == nil {
		err = copyCatalog(request.Catalog, copied)
	}
	if err != nil {
		return nil, err
	}
	s := &source{job: job, database: uuid.NewString(), home: filepath.Dir(request.Catalog)}
	err = job.Engine.With(ctx, func(session *engine.Session) (err error) {
		err = session.Exec("ATTACH IF NOT EXISTS " + names.Literal(copied) + " AS " + names.Identifier(s.database) + " (TYPE duckdb, READ_ONLY)")
		if errors.Is(err, engine.ErrMemory) {
			return err
		}
		if err != nil {
			return fault.Invalid.Errorf("DuckDB cannot open it: %s", strings.ReplaceAll(err.Error(), copied, request.Catalog))
		}
		s.Catalog, err = ducklake.Read(session, s.database)
		return err
	})
	if err == nil {
		s.data, err = store.Parse(ducklake.Locate(s.home, ducklake.Path{Text: cmp.Or(request.DataPath, s.DataPath)}))
	}
	if err != nil {
		s.close(ctx)
		return nil, err
	}
	return s, nil
}

func (s *source) close(ctx context.Context) {
	_ = s.job.Engine.With(context.WithoutCancel(ctx), func(session *engine.Session) error { // it is only a copy
		return session.Exec("DETACH DATABASE IF EXISTS " + names.Identifier(s.database))
	})
}

// copyCatalog copies a database and its log, again if the database changed meanwhile. The log only
// grows between checkpoints, and DuckDB passes over a last entry that is not whole.
func copyCatalog(from, to string) error {
	const tries = 20
	for range tries {
		before, err := os.Stat(from)
		if err != nil {
			return fault.NotFound.Errorf("%w; give the path of a DuckLake's catalog file", errors.Unwrap(err))
		}
		if before.IsDir() {
			return fault.Invalid.Errorf("it is a folder; give the DuckLake's catalog file, whose name usually ends in .ducklake (plain files that are no DuckLake's go to rlfs append)")
		}
		err = copyFile(from, to)
		for _, log := range []string{".wal", ".wal.checkpoint"} {
			if logErr := copyFile(from+log, to+log); !errors.Is(logErr, fs.ErrNotExist) {
				err = errors.Join(err, logErr)
			}
		}
		after, statErr := os.Stat(from)
		if err = errors.Join(err, statErr); err != nil || after.ModTime().Equal(before.ModTime()) && after.Size() == before.Size() {
			return cmp.Or(err, checkIsDuckDB(to))
		}
	}
	return errors.New("it kept changing while it was copied; try again")
}

func copyFile(from, to string) error {
	_ = os.Remove(to) // an earlier try may have left one
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func checkIsDuckDB(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var head [16]byte
	_, _ = file.Read(head[:]) // a short file has no magic
	if bytes.HasPrefix(head[:], []byte("SQLite")) {
		return fault.Invalid.Errorf("it is a SQLite catalog, and rlfs reads only DuckDB ones; copy its tables to a DuckDB file first (COPY FROM DATABASE)")
	}
	if string(head[8:12]) != "DUCK" {
		return fault.Invalid.Errorf("it is not a DuckDB file, which a DuckLake's catalog is")
	}
	return nil
}

// locate returns where a file of a table is. It has the data path's settings if it is in the same kind of store.
func (s *source) locate(t *ducklake.Table, file ducklake.Path) (store.Location, error) {
	parts := []ducklake.Path{{Text: s.data.String()}}
	if len(t.Names) > 0 {
		name := t.Names[len(t.Names)-1]
		if at := slices.IndexFunc(s.Schemas, func(schema ducklake.Schema) bool { return schema.ID == name.Schema }); at >= 0 {
			parts = append(parts, s.Schemas[at].Path)
		}
		parts = append(parts, name.Path)
	}
	path := ducklake.Locate(s.home, append(parts, file)...)
	if key, inside := s.data.KeyOf(path); inside {
		return s.data.Join(key), nil
	}
	location, err := store.Parse(path)
	if err != nil {
		return location, fault.Invalid.Errorf("%s: %s", path, err.Error())
	}
	return location.WithSettingsOf(s.data), nil
}

// reach lets the writer read some files, by the data path or else by the folder that holds each.
func (im *importer) reach(ctx context.Context, files []store.Location) error {
	prefixes := []store.Location{im.data}
	used := map[store.Location]bool{}
	for _, file := range files {
		at := slices.IndexFunc(prefixes, func(prefix store.Location) bool { _, inside := prefix.KeyOf(file.String()); return inside })
		if at < 0 {
			folder, name := file.Split()
			for parent, last := folder.Split(); strings.Contains(last, "="); parent, last = folder.Split() { // above its Hive folders
				folder, name = parent, last
			}
			if at, prefixes = len(prefixes), append(prefixes, folder); name == "" {
				return fault.Invalid.Errorf("%s is not a file's path", file)
			}
		}
		if prefix := prefixes[at]; !used[prefix] {
			if err := im.Allow(ctx, prefix, im.request.InPlace); err != nil {
				return err
			}
			if used[prefix] = true; im.request.InPlace && store.IsOutside(im.Job.Data.Places.Name(file)) {
				im.Job.Notice("the data stays outside the root, so mounts need ‹allow_data› %s", prefix)
			}
		}
	}
	return nil
}

// open pins a file of the DuckLake.
func (im *importer) open(ctx context.Context, location store.Location) (*stage.File, error) {
	places := im.Job.Data.Places
	objects, key, err := places.Find(places.Name(location))
	if err != nil {
		return nil, err
	}
	info, err := objects.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoRoot) {
		return nil, fault.NotFound.Errorf("the DuckLake's file %s is missing; if its data has moved, say where with ‹data_path›; else a new root can do without it, by starting after it was dropped (‹from_snapshot›) or by choosing other tables (‹table›)", location)
	} else if err != nil {
		return nil, err
	}
	if info.Version == "" {
		return nil, fmt.Errorf("%s: the store gives it no ETag, so a change to it could not be noticed", location)
	}
	return im.Job.Register(places.Name(location), info, false), nil
}
