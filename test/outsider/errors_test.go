package outsider

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

func TestErrorsCanBeToldApart(t *testing.T) {
	ctx := t.Context()
	lake := newLake(t)
	head, err := lake.roots.Whole().Head(ctx)
	check(t, err)

	_, noLake := snapshots.Open(ctx, []string{filepath.Join(t.TempDir(), "absent")}, snapshots.Options{})
	_, noSnapshot := lake.roots.At(ctx, "99")
	_, noTable := head.Table(ctx, snapshots.TableName{Schema: "main", Name: "absent"})
	_, badValue := lake.writer.Commit(ctx, appendCSV("orders", "id,city\nfour,Riga\n"))

	deletion := &api.Mutation{Kind: &api.Mutation_Delete{Delete: &api.Delete{Table: "absent", Where: "true"}}}
	_, noTableToChange := lake.writer.Commit(ctx, &api.CommitRequest{Mutations: []*api.Mutation{deletion}})

	cases := []struct {
		name      string
		err, want error
		isMissing bool
	}{
		{"no lake", noLake, snapshots.ErrNotFound, true},
		{"no snapshot", noSnapshot, snapshots.ErrNotFound, true},
		{"no table", noTable, snapshots.ErrNotFound, true},
		{"no table to change", noTableToChange, writer.ErrNotFound, true},
		{"a bad value", badValue, writer.ErrInvalid, false},
	}
	for _, c := range cases {
		if !errors.Is(c.err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, c.err, c.want)
		}
		if got := errors.Is(c.err, fs.ErrNotExist); got != c.isMissing {
			t.Errorf("%s: matching fs.ErrNotExist is %t for %v", c.name, got, c.err)
		}
	}
}
