package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/socket"
)

// Upload hands a file to the writer, and returns what a mutation names it by. The name's ending says
// what format it is. If ctx ends, Upload may return while a read of the content is still under way.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader) (*api.File, error) {
	name = strings.ToValidUTF8(name, "\uFFFD")
	send := c.put
	if c.receive != nil {
		send = c.handOver
	}

	uploaded, err := send(ctx, name, content)
	if err != nil {
		return nil, err
	}
	return &api.File{Source: &api.File_Upload{Upload: uploaded.Upload}, Name: name}, nil
}

// put sends an upload to another process.
func (c *Client) put(ctx context.Context, name string, content io.Reader) (*api.UploadResponse, error) {
	const maxReply = 1 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.base+"/upload?name="+url.QueryEscape(name), io.NopCloser(content))
	if err != nil {
		return nil, err
	}
	response, err := c.calls.Do(request)
	if err != nil {
		return nil, fmt.Errorf("upload of %s: %w", name, c.explain(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, err
	}

	if response.StatusCode != http.StatusOK {
		var refusal socket.WireError
		if err := json.Unmarshal(body, &refusal); err != nil {
			return nil, fmt.Errorf("upload of %s: %s", name, response.Status)
		}
		return nil, refusal.Err()
	}

	uploaded := &api.UploadResponse{}
	lenient := protojson.UnmarshalOptions{DiscardUnknown: true}
	if err := lenient.Unmarshal(body, uploaded); err != nil {
		return nil, err
	}
	return uploaded, nil
}

// handOver gives an upload to the writer in this process. A read of a pipe or a terminal cannot be
// interrupted, so the writer reads in another goroutine, which is left behind if ctx ends.
func (c *Client) handOver(ctx context.Context, name string, content io.Reader) (*api.UploadResponse, error) {
	type result struct {
		uploaded *api.UploadResponse
		err      error
	}
	done := make(chan result, 1)
	go func() {
		uploaded, err := c.receive(name, stoppable{ctx: ctx, content: content})
		done <- result{uploaded: uploaded, err: err}
	}()

	select {
	case r := <-done:
		return r.uploaded, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("upload of %s: %w", name, context.Cause(ctx))
	}
}

// stoppable begins no read once its context has ended.
type stoppable struct {
	ctx     context.Context
	content io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	return s.content.Read(p)
}
