package client

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// expansion replaces the folders in a request by the data files in them, and adds what each file's path says.
type expansion struct {
	search *hive.Search
	bytes  int64
}

func newExpansion() *expansion { return &expansion{search: hive.NewSearch(hive.AllEndings)} }

func (e *expansion) expandAll(ctx context.Context, request *api.CommitRequest) (err error) {
	for _, m := range request.Mutations {
		switch kind := m.Kind.(type) {
		case *api.Mutation_Append:
			kind.Append.Files, err = e.expand(ctx, kind.Append.GetFiles())
		case *api.Mutation_Upsert:
			kind.Upsert.Files, err = e.expand(ctx, kind.Upsert.GetFiles())
		case *api.Mutation_Delete:
			kind.Delete.Files, err = e.expand(ctx, kind.Delete.GetFiles())
		}
		if err != nil {
			return err
		}
	}
	return api.CheckFileCount(len(request.Files()))
}

func (e *expansion) expand(ctx context.Context, given []*api.File) (files []*api.File, err error) {
	given, notices := hive.WithoutSidecars(given, (*api.File).GetPath)
	e.search.Notices = append(e.search.Notices, notices...)

	for _, file := range given {
		found, err := e.find(ctx, file)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// find returns the data files at or under a file's path.
func (e *expansion) find(ctx context.Context, given *api.File) (files []*api.File, err error) {
	top := given.GetPath()
	if top == "" {
		return []*api.File{given}, nil
	}
	info, err := os.Stat(top)
	if err != nil {
		return nil, fault.NotFound.Errorf("%w", err)
	}
	target, err := hive.OnDisk(top)
	if err != nil {
		return nil, err
	}

	if !info.IsDir() {
		e.bytes += info.Size()
		return []*api.File{e.search.File(ctx, target, info.Size()).Describe(given)}, nil
	}
	err = e.search.Folder(ctx, target, entries(top), func(entry hive.Entry, data hive.Data) error {
		file := &api.File{Source: &api.File_Path{Path: filepath.Join(top, entry.Path)}, Constants: given.Constants}
		files = append(files, data.Describe(file))
		e.bytes += entry.Size
		return api.CheckFileCount(len(files))
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// entries yields the files under a folder. A link stands for what it leads to.
func entries(top string) iter.Seq2[hive.Entry, error] {
	return func(yield func(hive.Entry, error) bool) {
		err := fs.WalkDir(os.DirFS(top), ".", func(relative string, found fs.DirEntry, err error) error {
			if err != nil || found.IsDir() {
				return err
			}

			entry := hive.Entry{Path: relative}
			info, err := os.Stat(filepath.Join(top, relative))
			if err == nil { // a broken link matters only if it is data, and opening it will then say so
				entry.Size = info.Size()
				entry.IsFolderLink = info.IsDir()
			}
			if !yield(entry, nil) {
				return fs.SkipAll
			}
			return nil
		})
		if err != nil {
			yield(hive.Entry{}, err)
		}
	}
}
