package client

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/hive"
)

// uploadPaths returns a request in which each path has become an upload.
func (c *Client) uploadPaths(ctx context.Context, request *api.CommitRequest) (_ *api.CommitRequest, notices []string, err error) {
	if !slices.ContainsFunc(request.Files(), func(f *api.File) bool { return f.GetPath() != "" }) {
		return request, nil, api.CheckFileCount(len(request.Files()))
	}
	request = proto.CloneOf(request)
	e := &expansion{}
	for _, m := range request.Mutations {
		if a := m.GetAppend(); a != nil {
			a.Files = e.expand(a.Files)
		} else if u := m.GetUpsert(); u != nil {
			u.Files = e.expand(u.Files)
		}
	}
	if err := cmp.Or(e.err, api.CheckFileCount(len(request.Files()))); err != nil {
		return nil, nil, err
	}
	const streams = 4
	meter := &meter{total: e.bytes, report: c.options.Progress}
	ctx, stop := c.watch(ctx, "")
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(streams)
	for _, file := range request.Files() {
		if file.GetPath() != "" {
			group.Go(func() error { return c.uploadPath(ctx, file, meter) })
		}
	}
	return request, e.notices, group.Wait()
}

func (c *Client) uploadPath(ctx context.Context, file *api.File, meter *meter) error {
	content, err := os.Open(file.GetPath())
	if err != nil {
		return err
	}
	defer content.Close()
	uploaded, err := c.Upload(ctx, cmp.Or(file.Name, file.GetPath()), io.TeeReader(content, meter))
	if err == nil {
		file.Source, file.Name = uploaded.Source, uploaded.Name
	}
	return err
}

// expansion replaces folders by the files in them. It stops at its first error.
type expansion struct {
	bytes   int64
	notices []string
	err     error
}

func (e *expansion) expand(files []*api.File) (expanded []*api.File) {
	for _, file := range files {
		if file.GetPath() == "" || e.err != nil {
			expanded = append(expanded, file)
			continue
		}
		switch info, err := os.Stat(file.GetPath()); {
		case err != nil:
			e.err = fault.NotFound.Errorf("%w", err)
		case info.IsDir():
			expanded = append(expanded, e.walk(file)...)
		default:
			expanded, e.bytes = append(expanded, file), e.bytes+info.Size()
		}
	}
	return expanded
}

func (e *expansion) walk(folder *api.File) (files []*api.File) {
	top := folder.GetPath()
	finder := hive.Finder{Folder: top, Endings: hive.AllEndings}
	e.err = fs.WalkDir(os.DirFS(top), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if isData, err := finder.IsData(relative); err != nil || !isData {
			return err
		}
		path := filepath.Join(top, relative)
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = fault.Invalid.Errorf("%s is a link to a folder, which is not followed; append that folder too", path)
		}
		if err != nil {
			return err
		}
		e.bytes += info.Size()
		files = append(files, &api.File{Source: &api.File_Path{Path: path}, Constants: slices.Concat(folder.Constants, hive.Constants(relative))})
		return api.CheckFileCount(len(files))
	})
	if e.err == nil {
		var notices []string
		notices, e.err = finder.Finish()
		e.notices = append(e.notices, notices...)
	}
	return files
}

// meter reports the bytes that have been sent.
type meter struct {
	mu          sync.Mutex
	done, total int64
	report      func(string, int64, int64)
}

func (m *meter) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.done += int64(len(p)); m.report != nil && m.done <= m.total {
		m.report("uploading", m.done, m.total)
	}
	return len(p), nil
}
