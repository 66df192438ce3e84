package client

import (
	"cmp"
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
	if !slices.ContainsFunc(request.Files(), func(f *api.File) bool { return f.GetPath() != "" }) {
		return request, nil, api.CheckFileCount(len(request.Files()))
	}

	request = proto.CloneOf(request)
	found := newExpansion()
	err = found.expandAll(ctx, request)
	if err != nil {
		return nil, nil, err
	}

	const streams = 4
	meter := &meter{total: found.bytes, report: c.options.Progress}
	ctx, stop := c.watch(ctx, "")
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(streams)
	for _, file := range request.Files() {
		if file.GetPath() != "" {
			group.Go(func() error { return c.uploadPath(ctx, file, meter) })
		}
	}
	return request, found.search.Notices, group.Wait()
}

func (c *Client) uploadPath(ctx context.Context, file *api.File, meter *meter) error {
	content, err := os.Open(file.GetPath())
	if err != nil {
		return err
	}
	defer content.Close()

	uploaded, err := c.Upload(ctx, cmp.Or(file.Name, file.GetPath()), io.TeeReader(content, meter))
	if err != nil {
		return err
	}
	file.Source, file.Name = uploaded.Source, uploaded.Name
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
