package writer_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer"
)

const twoRows = "id,city\n1,Lima\n2,Oslo\n"

// newRoot makes a lake, with sockets and temporary files in folders of the test's own.
func newRoot(t *testing.T) string {
	t.Helper()
	home := rig.TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", home)
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, "state"))
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	t.Setenv("RLFS_RUNTIME_DIR", filepath.Join(home, "run"))

	root := filepath.Join(home, "lake")
	rig.Check(t, writer.Init(t.Context(), root, "", "", writer.Options{}))
	return root
}

func connect(t *testing.T, root string, options writer.ConnectOptions) *writer.Session {
	t.Helper()
	session, err := writer.Connect(t.Context(), root, options)
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, session.Close(context.Background())) })
	return session
}

// eachWay runs a test on a session that is the writer, and on one that reaches the writer by its socket.
func eachWay(t *testing.T, test func(*testing.T, *writer.Session)) {
	t.Run("in process", func(t *testing.T) {
		test(t, connect(t, newRoot(t), writer.ConnectOptions{}))
	})
	t.Run("by the socket", func(t *testing.T) {
		root := newRoot(t)
		connect(t, root, writer.ConnectOptions{Share: true})
		test(t, connect(t, root, writer.ConnectOptions{}))
	})
}

func appendOf(files ...*api.File) *api.CommitRequest {
	change := &api.Append{Table: "orders", Create: true, Files: files}
	return &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: change}}}}
}

func atPath(path string) *api.File { return &api.File{Source: &api.File_Path{Path: path}} }

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func expectRows(t *testing.T, session *writer.Session, request *api.CommitRequest, want int64) *api.CommitResponse {
	t.Helper()
	response, err := session.Commit(t.Context(), request)
	rig.Check(t, err)
	if got := response.Changes[0].RowsInserted; got != want {
		t.Errorf("%d rows were inserted, want %d", got, want)
	}
	return response
}

func TestAUsersFileIsLeftAsItWas(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		path := writeFile(t, "orders.csv", twoRows)
		before, err := os.Stat(path)
		rig.Check(t, err)

		expectRows(t, session, appendOf(atPath(path)), 2)

		after, err := os.Stat(path)
		rig.Check(t, err)
		if !os.SameFile(before, after) || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
			t.Errorf("the file was %+v, and is now %+v", before, after)
		}
	})
}

func TestAChangeAfterTheUploadDoesNotReachTheCommit(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		path := writeFile(t, "orders.csv", twoRows)
		file, err := os.Open(path)
		rig.Check(t, err)
		defer file.Close()
		uploaded, err := session.Upload(t.Context(), path, file)
		rig.Check(t, err)

		rig.Check(t, os.WriteFile(path, []byte("id,city\n"), 0o600))
		expectRows(t, session, appendOf(uploaded), 2)
	})
}

func TestANamedPipeIsReadOnce(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		path := filepath.Join(t.TempDir(), "orders.csv")
		rig.Check(t, syscall.Mkfifo(path, 0o600))
		written := make(chan error, 1)
		go func() { written <- os.WriteFile(path, []byte(twoRows), 0o600) }()

		expectRows(t, session, appendOf(atPath(path)), 2)
		rig.Check(t, <-written)
	})
}

func TestARetryOfTheSameBytesLandsOnce(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		path := writeFile(t, "orders.csv", twoRows)
		request := appendOf(atPath(path))
		first := expectRows(t, session, request, 2)

		second := expectRows(t, session, request, 2)
		if !second.Replayed || second.Snapshot != first.Snapshot {
			t.Errorf("the retry gave %v, after %v", second, first)
		}

		rig.Check(t, os.WriteFile(path, []byte(twoRows+"3,Rome\n"), 0o600))
		if _, err := session.Commit(t.Context(), request); !errors.Is(err, writer.ErrConflict) {
			t.Errorf("other bytes under the same key gave %v", err)
		}
	})
}

func TestARefusalNamesTheUsersFile(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		path := writeFile(t, "orders.parquet", "PAR1 is all that is right here")
		_, err := session.Commit(t.Context(), appendOf(atPath(path)))
		if !errors.Is(err, writer.ErrInvalid) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnUploadFailsWithItsSource(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		broken := errors.New("the disk has failed")
		content := io.MultiReader(strings.NewReader(twoRows), iotest.ErrReader(broken))
		file, err := session.Upload(t.Context(), "orders.csv", content)
		if file != nil || !errors.Is(err, broken) || !strings.HasPrefix(err.Error(), "upload of orders.csv: ") {
			t.Errorf("got %v and %v", file, err)
		}
	})
}

func TestAnUploadInProcessNeedsNoSocket(t *testing.T) {
	session := connect(t, newRoot(t), writer.ConnectOptions{})
	rig.Check(t, os.RemoveAll(os.Getenv("RLFS_RUNTIME_DIR")))

	_, err := session.Upload(t.Context(), "orders.csv", strings.NewReader(twoRows))
	rig.Check(t, err)
}

func TestAnUploadFromASilentPipeCanBeGivenUp(t *testing.T) {
	eachWay(t, func(t *testing.T, session *writer.Session) {
		feed, producer := io.Pipe()
		defer producer.Close()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = producer.Write([]byte("id\n")) // which returns once the upload is reading
			cancel()
		}()

		if _, err := session.Upload(ctx, "standard input", feed); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestErrorsCanBeToldApart(t *testing.T) {
	root := newRoot(t)
	session := connect(t, root, writer.ConnectOptions{Share: true})
	csv := &api.File{Source: &api.File_Data{Data: []byte(twoRows)}}
	expectRows(t, session, appendOf(csv), 2)

	commit := func(request *api.CommitRequest) error {
		_, err := session.Commit(t.Context(), request)
		return err
	}
	stale := appendOf(csv)
	stale.IfSnapshot = new(int64(0))
	_, noLake := writer.Connect(t.Context(), t.TempDir(), writer.ConnectOptions{})

	for _, c := range []struct {
		name      string
		got, want error
	}{
		{name: "no lake", got: noLake, want: writer.ErrNotFound},
		{name: "no table", got: commit(rig.Request(t, rig.AppendText("absent", twoRows))), want: writer.ErrNotFound},
		{name: "no file", got: commit(appendOf(atPath(root + "/absent.csv"))), want: fs.ErrNotExist},
		{name: "a stale snapshot", got: commit(stale), want: writer.ErrConflict},
		{name: "a file with no source", got: commit(appendOf(&api.File{})), want: writer.ErrUsage},
		{name: "a second init", got: writer.Init(t.Context(), root, "", "", writer.Options{}), want: writer.ErrExists},
	} {
		if !errors.Is(c.got, c.want) || errors.Is(c.got, writer.ErrUnknown) {
			t.Errorf("%s: got %v, want %v", c.name, c.got, c.want)
		}
	}
}

func TestASecondWriterIsToldOfTheFirst(t *testing.T) {
	root := newRoot(t)
	connect(t, root, writer.ConnectOptions{Share: true})

	err := writer.Serve(t.Context(), root, writer.ServeOptions{})
	live, ok := errors.AsType[writer.LiveError](err)
	if !ok || !errors.Is(err, writer.ErrFenced) {
		t.Fatalf("got %v", err)
	}
	if live.Writer.Pid != int64(os.Getpid()) {
		t.Errorf("it names %v", live.Writer)
	}
}

func TestInspectDescribesARoot(t *testing.T) {
	root := newRoot(t)
	session, err := writer.Connect(t.Context(), root, writer.ConnectOptions{})
	rig.Check(t, err)
	for range 3 {
		expectRows(t, session, appendOf(&api.File{Source: &api.File_Data{Data: []byte(twoRows)}}), 2)
	}
	_, err = session.Commit(t.Context(), rig.Request(t, `{"tag": {"name": "v1"}}`))
	rig.Check(t, err)

	status, err := writer.Inspect(t.Context(), root, writer.Options{})
	rig.Check(t, err)
	if status.Head != 3 || status.Tags["v1"] != 3 || status.AdoptedBytes != 0 || status.CatalogBytes == 0 || !status.Writer.Live {
		t.Errorf("got %+v", status)
	}
	want := writer.TableStatus{Table: "main.orders", Rows: 6, Files: 3, Bytes: status.StoredBytes, FilesAfterCompaction: 1}
	if len(status.Tables) != 1 || status.Tables[0] != want {
		t.Errorf("got the tables %+v, want %+v", status.Tables, want)
	}

	rig.Check(t, session.Close(t.Context()))
	status, err = writer.Inspect(t.Context(), root, writer.Options{})
	rig.Check(t, err)
	if status.Writer != nil {
		t.Errorf("after a clean close, the writer is %+v", status.Writer)
	}
}
