package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/assert"
)

// New makes no connection, so none of these is contacted.
func TestWhichURLsMayCarryAToken(t *testing.T) {
	for url, want := range map[string]bool{
		"https://writer.invalid:7000": true,
		"http://localhost:7000":       true,
		"http://127.0.0.1:7000":       true,
		"http://[::1]:7000":           true,
		"http://writer.invalid:7000":  false,
		"ftp://localhost":             false,
		"localhost:7000":              false,
		"":                            false,
	} {
		_, err := New(Options{URL: url})
		if isRefused := errors.Is(err, ErrUsage); isRefused == want {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestARefusalKeepsItsKind(t *testing.T) {
	for code, want := range map[connect.Code]error{
		connect.CodeInvalidArgument:    ErrUsage,
		connect.CodeFailedPrecondition: ErrInvalid,
		connect.CodeNotFound:           ErrNotFound,
		connect.CodeAborted:            ErrConflict,
		connect.CodeUnavailable:        ErrFenced,
		connect.CodeUnknown:            ErrUnknown,
		connect.CodeInternal:           nil,
	} {
		t.Run(code.String(), func(t *testing.T) {
			refuse := func(*api.CommitRequest) error { return connect.NewError(code, errors.New("the reason")) }
			_, err := fakeWriter{commit: refuse}.client(t).Commit(t.Context(), &api.CommitRequest{})
			expectKind(t, err, want)
			if !strings.HasPrefix(err.Error(), "the reason") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestACommitIsUnknownOnlyIfItMayHaveArrived(t *testing.T) {
	hangUp := fakeWriter{commit: func(*api.CommitRequest) error { panic(http.ErrAbortHandler) }}

	t.Run("the writer hangs up", func(t *testing.T) {
		request := &api.CommitRequest{}
		_, err := hangUp.client(t).Commit(t.Context(), request)
		expectKind(t, err, ErrUnknown)
		if request.IdempotencyKey == "" || !strings.Contains(err.Error(), request.IdempotencyKey) {
			t.Errorf("the key to retry with is %q, and the error is %v", request.IdempotencyKey, err)
		}
	})
	t.Run("nothing listens", func(t *testing.T) {
		c, err := New(Options{Socket: filepath.Join(t.TempDir(), "absent")})
		assert.NoError(t, err)
		_, err = c.Commit(t.Context(), &api.CommitRequest{})
		expectKind(t, err, nil)
	})
	t.Run("it cannot be sent", func(t *testing.T) {
		_, err := hangUp.client(t).Commit(t.Context(), &api.CommitRequest{Message: "\xff"})
		expectKind(t, err, ErrUsage)
	})
}

func TestAFolderIsSentAsItsDataFiles(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{"a.csv": "first", "more/b.csv": "second", "_SUCCESS": "marker", ".a.csv.crc": "sum"} {
		path := filepath.Join(folder, name)
		assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		assert.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	arrived := make(chan *api.CommitRequest, 1)
	c := fakeWriter{commit: func(r *api.CommitRequest) error {
		arrived <- r
		return nil
	}}.client(t)

	change := &api.Append{Table: "t", Files: []*api.File{{Source: &api.File_Path{Path: folder}}}}
	_, err := c.Commit(t.Context(), &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: change}}}})
	assert.NoError(t, err)

	var got []string
	for _, file := range (<-arrived).Files() {
		got = append(got, fmt.Sprint(filepath.Base(file.Name), " ", file.GetUpload()))
	}
	if !slices.Equal(got, []string{"a.csv first", "b.csv second"}) {
		t.Errorf("the writer got %q", got)
	}
	if len(change.Files) != 1 || change.Files[0].GetPath() != folder {
		t.Errorf("the caller's request now has %v", change.Files)
	}
}

type serverStream = connect.BidiStream[api.CaptureRequest, api.CaptureResponse]

// drain answers once, and then reads the feed to its end.
func drain(stream *serverStream) (feed string, _ error) {
	if err := stream.Send(&api.CaptureResponse{}); err != nil {
		return "", err
	}
	for {
		message, err := stream.Receive()
		if errors.Is(err, io.EOF) {
			return feed, nil
		}
		if err != nil {
			return "", err
		}
		feed += string(message.Data)
	}
}

func TestHowACaptureEnds(t *testing.T) {
	capture := func(t *testing.T, feed io.Reader, end func(received string) error) error {
		c := fakeWriter{capture: func(stream *serverStream) error {
			received, err := drain(stream)
			if err != nil {
				return err
			}
			return end(received)
		}}.client(t)
		return c.Capture(t.Context(), &api.CaptureOptions{}, feed, func(*api.CaptureResponse) error { return nil })
	}

	t.Run("with its feed", func(t *testing.T) {
		assert.NoError(t, capture(t, iotest.OneByteReader(strings.NewReader("rows")), func(received string) error {
			if received != "rows" {
				return fmt.Errorf("the writer got %q", received)
			}
			return nil
		}))
	})
	t.Run("with a refusal", func(t *testing.T) {
		err := capture(t, strings.NewReader("rows"), func(string) error {
			return connect.NewError(connect.CodeFailedPrecondition, errors.New("the reason"))
		})
		expectKind(t, err, ErrInvalid)
	})
	t.Run("with the feed's failure", func(t *testing.T) {
		broken := errors.New("the disk has failed")
		err := capture(t, iotest.ErrReader(broken), func(string) error { return nil })
		assert.FailsAs(t, err, broken, "the feed cannot be read: the disk has failed; a batch")
		expectKind(t, err, ErrUnknown)
		expectNoBlame(t, err)
	})
}

func TestTheWriterIsNotBlamedForAnUploadThatCannotBeRead(t *testing.T) {
	broken := errors.New("the disk has failed")
	_, err := fakeWriter{}.client(t).Upload(t.Context(), "a.csv", iotest.ErrReader(broken))
	assert.FailsAs(t, err, broken, "upload of a.csv: the disk has failed")
	expectKind(t, err, nil)
}

func TestTheWriterIsNotBlamedForACallThatTheCallerGivesUp(t *testing.T) {
	c := &Client{service: stoppedWriter{}}
	ctx, giveUp := context.WithCancel(t.Context())
	giveUp()

	_, err := c.Commit(ctx, &api.CommitRequest{})
	assert.FailsAs(t, err, context.Canceled, "the call was given up")
	expectKind(t, err, ErrUnknown)
	expectNoBlame(t, err)
}

// The feed has nothing to send and the writer nothing to say, so neither would wake the call.
func TestAQuietCaptureCanBeGivenUp(t *testing.T) {
	writerSaw := make(chan error, 1)
	c := fakeWriter{capture: func(stream *serverStream) error {
		_, err := drain(stream)
		writerSaw <- err
		return err
	}}.client(t)
	feed, producer := io.Pipe()
	defer producer.Close()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := c.Capture(ctx, &api.CaptureOptions{}, feed, func(*api.CaptureResponse) error {
		time.AfterFunc(10*time.Millisecond, cancel) // by when the call is most likely waiting again
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectNoBlame(t, err)
	if err := <-writerSaw; err == nil {
		t.Error("the writer took it for the feed's end, and would commit a line that was cut short")
	}
}

// stoppedWriter takes calls and answers none, as a process does after SIGSTOP.
type stoppedWriter struct{ api.WriterServiceClient }

func (stoppedWriter) Commit(ctx context.Context, _ *connect.Request[api.CommitRequest]) (*connect.Response[api.CommitResponse], error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (stoppedWriter) Status(ctx context.Context, _ *connect.Request[api.StatusRequest]) (*connect.Response[api.StatusResponse], error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestACallToAStoppedWriterIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Client{service: stoppedWriter{}}
		_, err := c.Commit(t.Context(), &api.CommitRequest{})
		expectKind(t, err, ErrUnknown)
		assert.Fails(t, err, "did not answer: it has been silent for 30s")
	})
}
