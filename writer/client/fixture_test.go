package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/assert"
)

const token = "a test's token"

// fakeWriter answers as a test tells it to. It names each upload by the bytes that it got.
type fakeWriter struct {
	api.UnimplementedWriterServiceHandler
	commit  func(*api.CommitRequest) error
	capture func(*connect.BidiStream[api.CaptureRequest, api.CaptureResponse]) error
}

func (f fakeWriter) Commit(_ context.Context, r *connect.Request[api.CommitRequest]) (*connect.Response[api.CommitResponse], error) {
	if r.Header().Get("Authorization") != "Bearer "+token {
		return nil, errors.New("the token did not come")
	}
	if err := f.commit(r.Msg); err != nil {
		return nil, err
	}
	return connect.NewResponse(&api.CommitResponse{}), nil
}

func (f fakeWriter) Capture(_ context.Context, stream *connect.BidiStream[api.CaptureRequest, api.CaptureResponse]) error {
	return f.capture(stream)
}

// client serves the fake on loopback, and returns a client of it.
func (f fakeWriter) client(t *testing.T) *Client {
	mux := http.NewServeMux()
	mux.Handle(api.NewWriterServiceHandler(f))
	mux.HandleFunc("PUT /upload", func(w http.ResponseWriter, r *http.Request) {
		content, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"upload": %q, "aLaterField": 1}`, content)
	})

	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)

	c, err := New(Options{URL: server.URL, Token: token})
	assert.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// expectKind sees that an error matches one of the kinds and no other, or none if want is nil.
func expectKind(t *testing.T, err, want error) {
	t.Helper()
	if err == nil {
		t.Fatalf("there was no error, want %v", want)
	}
	for _, kind := range []error{ErrUsage, ErrInvalid, ErrNotFound, ErrConflict, ErrFenced, ErrUnknown} {
		if got := errors.Is(err, kind); got != errors.Is(want, kind) {
			t.Errorf("errors.Is(%q, %q) is %t", err, kind, got)
		}
	}
}

// expectNoBlame sees that an error does not put the failure down to the writer.
func expectNoBlame(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, errUnanswered) {
		t.Errorf("the writer is blamed: %v", err)
	}
}
