package client

import (
	"context"
	"encoding/json"
	"errors"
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

	// A read of a pipe or a terminal cannot be interrupted, so another goroutine does it, and is left behind if ctx ends.
	type result struct {
		uploaded *api.UploadResponse
		err      error
	}
	done := make(chan result, 1)
	go func() {
		uploaded, err := c.send(ctx, name, content)
		done <- result{uploaded: uploaded, err: err}
	}()

	select {
	case <-ctx.Done():
		return nil, c.explainGivenUp(ctx, name)
	case r := <-done:
		if r.err != nil {
			return nil, r.err
		}
		return &api.File{Source: &api.File_Upload{Upload: r.uploaded.Upload}, Name: name}, nil
	}
}

func (c *Client) send(ctx context.Context, name string, content io.Reader) (*api.UploadResponse, error) {
	if c.receive != nil {
		return c.receive(name, stoppable{ctx: ctx, content: content})
	}
	return c.put(ctx, name, content)
}

func (c *Client) explainGivenUp(ctx context.Context, name string) error {
	cause := context.Cause(ctx)
	if c.receive == nil { // the cause may be that the other process has fallen silent
		cause = c.explainWithin(ctx, cause)
	}
	return fmt.Errorf("upload of %s: %w", name, cause)
}

// put sends an upload to another process.
func (c *Client) put(ctx context.Context, name string, content io.Reader) (*api.UploadResponse, error) {
	const maxReply = 1 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.base+"/upload?name="+url.QueryEscape(name), io.NopCloser(markedContent{content: content}))
	if err != nil {
		return nil, err
	}
	response, err := c.calls.Do(request)
	if unread, ok := errors.AsType[contentError](err); ok {
		return nil, fmt.Errorf("upload of %s: %w", name, unread.error)
	}
	if err != nil {
		return nil, fmt.Errorf("upload of %s: %w", name, c.explainWithin(ctx, err))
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

// contentError is a failure to read what is being uploaded. net/http reports it as it does one of the connection.
type contentError struct{ error }

// markedContent fails only with a contentError.
type markedContent struct{ content io.Reader }

func (m markedContent) Read(p []byte) (int, error) {
	n, err := m.content.Read(p)
	if err != nil && err != io.EOF { // only io.EOF itself is the end
		return n, contentError{error: err}
	}
	return n, err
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
