package writer

import (
	"context"
	"errors"
	"io"
	"net/http"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// handler carries a service's calls over HTTP.
type handler struct {
	*service.Service
	// draining ends when the writer begins to stop. Streams end then; other calls may finish.
	draining context.Context
	wording  wording
	resolver resolver
}

func (h handler) routes() http.Handler {
	prefix, calls := api.NewWriterServiceHandler(h, socket.HandlerOptions(api.MaxCommitBytes))
	mux := http.NewServeMux()
	mux.Handle(prefix, socket.Impatient(calls))
	mux.Handle(api.WriterServiceCaptureProcedure, calls) // a feed may be quiet for hours

	// Connect frames its streams, which curl cannot.
	mux.Handle("PUT /upload", socket.Impatient(http.HandlerFunc(h.plainUpload)))
	mux.Handle("POST /upload", socket.Impatient(http.HandlerFunc(h.plainUpload)))
	mux.HandleFunc("POST /capture", h.plainCapture)
	return mux
}

func reply[Response any](h handler, response *Response, err error) (*connect.Response[Response], error) {
	if err != nil {
		return nil, socket.ToWire(h.wording.ofError(err))
	}
	h.wording.editResponse(response)
	return connect.NewResponse(response), nil
}

func caller(ctx context.Context, header http.Header) service.Caller {
	return service.Caller{Job: header.Get(api.JobHeader), Local: socket.IsLocal(ctx)}
}

func (h handler) Commit(ctx context.Context, r *connect.Request[api.CommitRequest]) (*connect.Response[api.CommitResponse], error) {
	response, err := h.Service.Commit(ctx, caller(ctx, r.Header()), r.Msg)
	return reply(h, response, err)
}

func (h handler) Collect(ctx context.Context, r *connect.Request[api.CollectRequest]) (*connect.Response[api.CollectResponse], error) {
	response, err := h.Service.Collect(ctx, r.Msg)
	return reply(h, response, err)
}

func (h handler) Import(ctx context.Context, r *connect.Request[api.ImportRequest]) (*connect.Response[api.ImportResponse], error) {
	response, err := h.Service.Import(ctx, caller(ctx, r.Header()), r.Msg)
	return reply(h, response, err)
}

func (h handler) Status(ctx context.Context, r *connect.Request[api.StatusRequest]) (*connect.Response[api.StatusResponse], error) {
	response, err := h.Service.Status()
	if err != nil || r.Msg.Resolve == "" {
		return reply(h, response, err)
	}

	number, err := h.resolver.resolve(ctx, r.Msg.Branch, r.Msg.Resolve)
	if err != nil {
		return reply(h, response, err)
	}
	response.Resolved = &number
	return reply(h, response, nil)
}

// chunks reads the data of a stream's messages as one run of bytes.
type chunks struct {
	pending []byte
	next    func() ([]byte, error)
}

func (c *chunks) Read(p []byte) (int, error) {
	for len(c.pending) == 0 {
		data, err := c.next()
		if err != nil {
			return 0, err
		}
		c.pending = data
	}

	n := copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

func (h handler) Upload(_ context.Context, stream *connect.ClientStream[api.UploadRequest]) (*connect.Response[api.UploadResponse], error) {
	next := func() ([]byte, error) {
		if stream.Receive() {
			return stream.Msg().Data, nil
		}
		if err := stream.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}

	first, err := next()
	if err != nil {
		return nil, socket.ToWire(fault.Usage.Errorf("the upload has no first message: %w", err))
	}
	response, err := h.Service.Upload(stream.Msg().Name, &chunks{pending: first, next: next})
	return reply(h, response, err)
}

func (h handler) Capture(ctx context.Context, stream *connect.BidiStream[api.CaptureRequest, api.CaptureResponse]) error {
	first, err := stream.Receive()
	if err != nil || first.Options == nil {
		return socket.ToWire(fault.Usage.Errorf("the first message of a capture needs options"))
	}

	next := func() ([]byte, error) {
		message, err := stream.Receive()
		isEnd := errors.Is(err, io.EOF) && connect.CodeOf(err) == connect.CodeUnknown // a message cut short has another code
		if isEnd {
			return nil, io.EOF
		}
		if err != nil {
			return nil, err
		}
		return message.Data, nil
	}
	feed := &chunks{pending: first.Data, next: next}
	return socket.ToWire(h.capture(ctx, first.Options, feed, stream.Send))
}

// capture serves both Connect's stream and the plain one.
func (h handler) capture(ctx context.Context, options *api.CaptureOptions, feed io.Reader, send func(*api.CaptureResponse) error) error {
	err := h.Service.Capture(ctx, h.draining, options, feed, func(response *api.CaptureResponse) error {
		h.wording.editResponse(response)
		return send(response)
	})
	return h.wording.ofError(err)
}
