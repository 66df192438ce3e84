package client

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
)

// uploadPaths returns a request in which each path has become an upload.
func (c *Client) uploadPaths(ctx context.Context, request *api.CommitRequest) (_ *api.CommitRequest, notices []string, err error) {
	if files := request.Files(); !slices.ContainsFunc(files, hasPath) {
		if err := api.CheckFileCount(len(files)); err != nil {
			return nil, nil, err
		}
		return request, nil, nil
	}

	request = proto.CloneOf(request) // the caller's keeps its paths, so that it can be sent again
	found := newExpansion()
	if err := found.expandAll(ctx, request); err != nil {
		return nil, nil, err
	}

	const streams = 4
	meter := &meter{total: found.bytes, report: c.options.Progress}
	ctx, stop := c.watch(ctx, "")
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(streams)
	for _, file := range request.Files() {
		if hasPath(file) {
			group.Go(func() error { return c.uploadPath(ctx, file, meter) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return request, found.search.Notices, nil
}

func hasPath(file *api.File) bool { return file.GetPath() != "" }

func (c *Client) uploadPath(ctx context.Context, file *api.File, meter *meter) error {
	content, err := os.Open(file.GetPath())
	if err != nil {
		return err
	}
	defer content.Close()

	name := file.Name
	if name == "" {
		name = file.GetPath()
	}
	uploaded, err := c.Upload(ctx, name, io.TeeReader(content, meter))
	if err != nil {
		return err
	}
	file.Source = uploaded.Source
	file.Name = uploaded.Name
	return nil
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

	m.done += int64(len(p))
	if m.report != nil && m.done <= m.total {
		m.report("uploading", m.done, m.total)
	}
	return len(p), nil
}
