package writer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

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

func reply[Response any](response *Response, err error) (*connect.Response[Response], error) {
	if err != nil {
		return nil, socket.ToWire(err)
	}
	return connect.NewResponse(response), nil
}

func caller(ctx context.Context, header http.Header) service.Caller {
	return service.Caller{Job: header.Get(api.JobHeader), Local: socket.IsLocal(ctx)}
}

func (h handler) Commit(ctx context.Context, r *connect.Request[api.CommitRequest]) (*connect.Response[api.CommitResponse], error) {
	return reply(h.Service.Commit(ctx, caller(ctx, r.Header()), r.Msg))
}

func (h handler) Collect(ctx context.Context, r *connect.Request[api.CollectRequest]) (*connect.Response[api.CollectResponse], error) {
	return reply(h.Service.Collect(ctx, r.Msg))
}

func (h handler) Import(ctx context.Context, r *connect.Request[api.ImportRequest]) (*connect.Response[api.ImportResponse], error) {
	return reply(h.Service.Import(ctx, caller(ctx, r.Header()), r.Msg))
}

func (h handler) Status(context.Context, *connect.Request[api.StatusRequest]) (*connect.Response[api.StatusResponse], error) {
	return reply(h.Service.Status())
}

// chunks reads the data of a stream's messages as one run of bytes.
type chunks struct {
	pending []byte
	next    func() ([]byte, error)
}

func (c *chunks) Read(p []byte) (n int, err error) {
	for len(c.pending) == 0 && err == nil {
		c.pending, err = c.next()
	}
	n = copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, err
}

func (h handler) Upload(_ context.Context, stream *connect.ClientStream[api.UploadRequest]) (*connect.Response[api.UploadResponse], error) {
	body := &chunks{next: func() ([]byte, error) {
		if !stream.Receive() {
			return nil, cmp.Or(stream.Err(), io.EOF)
		}
		return stream.Msg().Data, nil
	}}
	var err error
	if body.pending, err = body.next(); err != nil {
		return nil, socket.ToWire(fault.Usage.Errorf("the upload has no first message: %w", err))
	}
	return reply(h.Service.Upload(stream.Msg().Name, body))
}

func (h handler) plainUpload(w http.ResponseWriter, r *http.Request) {
	response, err := h.Service.Upload(strings.ToValidUTF8(r.URL.Query().Get("name"), "\uFFFD"), r.Body)
	if err != nil {
		socket.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = writeLine(w, response) // the client may have gone
}

func writeLine(w io.Writer, message proto.Message) error {
	encoded, err := socket.MarshalJSON(message)
	if err == nil {
		_, err = w.Write(append(encoded, '\n'))
	}
	return err
}

func (h handler) Capture(ctx context.Context, stream *connect.BidiStream[api.CaptureRequest, api.CaptureResponse]) error {
	first, err := stream.Receive()
	if err != nil || first.Options == nil {
		return socket.ToWire(fault.Usage.Errorf("the first message of a capture needs options"))
	}
	feed := &chunks{pending: first.Data, next: func() ([]byte, error) {
		message, err := stream.Receive()
		if errors.Is(err, io.EOF) && connect.CodeOf(err) == connect.CodeUnknown { // and not a message cut short
			err = io.EOF
		}
		return message.GetData(), err
	}}
	return socket.ToWire(h.Service.Capture(ctx, h.draining, first.Options, feed, stream.Send))
}

// plainCapture takes the feed as the body, and the options, as JSON, from the query.
func (h handler) plainCapture(w http.ResponseWriter, r *http.Request) {
	options, err := captureOptions(r.URL.Query())
	control, started := http.NewResponseController(w), false
	_ = control.EnableFullDuplex() // HTTP/2 always is
	if err == nil {
		_, _ = r.Body.Read(nil) // which answers "Expect: 100-continue" before our first line would
		err = h.Service.Capture(r.Context(), h.draining, options, r.Body, func(response *api.CaptureResponse) error {
			w.Header().Set("Content-Type", "application/x-ndjson")
			started = true
			return cmp.Or(writeLine(w, response), control.Flush())
		})
	}
	if err != nil && !started {
		socket.WriteError(w, err)
	} else if err != nil {
		_ = json.NewEncoder(w).Encode(map[string]any{"error": socket.Describe(err)}) // the client may have gone
		_ = control.Flush()
		panic(http.ErrAbortHandler) // the status has been sent, so only a broken stream can make curl fail
	}
}
