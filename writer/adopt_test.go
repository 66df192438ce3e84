package writer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer"
)

// writeParquet puts a file with one row in a folder.
func writeParquet(t *testing.T, folder string, id int64) string {
	t.Helper()
	columns := []*schema.Column{{Id: 1, Name: "id", Kind: schema.Int64}}
	data, err := footer.Constant(columns, map[int64]scalar.Key{1: scalar.IntKey(id)}, 1)
	rig.Check(t, err)
	path := filepath.Join(folder, fmt.Sprint(id, ".parquet"))
	rig.Check(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestAdoptingAgainTakesOnlyWhatIsNew(t *testing.T) {
	session := connect(t, newRoot(t), writer.ConnectOptions{})
	folder := t.TempDir()
	adopt := func(wantRows int64) *api.CommitResponse {
		t.Helper()
		response, err := session.Adopt(t.Context(), appendOf(), []string{folder})
		rig.Check(t, err)
		var rows int64
		for _, change := range response.Changes {
			rows += change.RowsInserted
		}
		if rows != wantRows {
			t.Errorf("%d rows were inserted, want %d", rows, wantRows)
		}
		return response
	}

	writeParquet(t, folder, 1)
	writeParquet(t, folder, 2)
	notices := strings.Join(adopt(2).Notices, "\n")
	if !strings.Contains(notices, "stay outside the root") || !strings.Contains(notices, folder) {
		t.Errorf("the notices are %q", notices)
	}
	adopt(0)
	writeParquet(t, folder, 3)
	adopt(1)
}

func TestALaterWriterRemembersWhatWasAdopted(t *testing.T) {
	root := newRoot(t)
	folder := t.TempDir()
	writeParquet(t, folder, 1)
	first, err := writer.Connect(t.Context(), root, writer.ConnectOptions{})
	rig.Check(t, err)
	_, err = first.Adopt(t.Context(), appendOf(), []string{folder})
	rig.Check(t, errors.Join(err, first.Close(t.Context())))

	// A rename has to read the file's footer.
	rename := func() error {
		session, err := writer.Connect(t.Context(), root, writer.ConnectOptions{})
		rig.Check(t, err)
		_, err = session.Commit(t.Context(), rig.Request(t, `{"alter": {"table": "orders", "rename_column": {"name": "id", "new_name": "key"}}}`))
		return errors.Join(err, session.Close(t.Context()))
	}
	remembered := os.Getenv("XDG_STATE_HOME")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if err := rename(); err == nil || !strings.Contains(err.Error(), folder) {
		t.Errorf("a user who never named the folder got %v", err)
	}
	t.Setenv("XDG_STATE_HOME", remembered)
	rig.Check(t, rename())
}

func TestWhatCannotBeAdopted(t *testing.T) {
	root := newRoot(t)
	session := connect(t, root, writer.ConnectOptions{})
	file := writeParquet(t, t.TempDir(), 1)
	syncing := appendOf()
	syncing.Mutations[0].GetAppend().Sync = true

	for _, c := range []struct {
		request        *api.CommitRequest
		location, want string
	}{
		{request: &api.CommitRequest{}, location: file, want: "takes one append"},
		{request: syncing, location: file, want: "follows a folder"},
		{request: appendOf(), location: filepath.Dir(root), want: "holds the lake itself"},
	} {
		_, err := session.Adopt(t.Context(), c.request, []string{c.location})
		if !errors.Is(err, writer.ErrUsage) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
