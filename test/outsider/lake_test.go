// Package outsider tests rlfs's Go API from another module, which cannot import its internal packages.
package outsider

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

// lake has the table main.orders, with two rows at snapshot 1 and three at snapshot 2.
type lake struct {
	writer *writer.Session
	roots  *snapshots.Roots
}

func newLake(t *testing.T) lake {
	root := filepath.Join(t.TempDir(), "lake")
	check(t, writer.Init(t.Context(), root, "ana", "", writer.Options{}))

	session, err := writer.Connect(t.Context(), root, writer.ConnectOptions{})
	check(t, err)
	t.Cleanup(func() { check(t, session.Close(context.Background())) })

	for _, rows := range []string{"id,city\n1,Lima\n2,Oslo\n", "id,city\n3,Pune\n"} {
		_, err := session.Commit(t.Context(), appendCSV("orders", rows))
		check(t, err)
	}

	roots, err := snapshots.Open(t.Context(), []string{root}, snapshots.Options{MaxStaleness: new(time.Duration(0))})
	check(t, err)
	t.Cleanup(roots.Close)
	return lake{writer: session, roots: roots}
}

func appendCSV(table, rows string) *api.CommitRequest {
	file := &api.File{Source: &api.File_Data{Data: []byte(rows)}}
	change := &api.Append{Table: table, Create: true, Files: []*api.File{file}}
	return &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: change}}}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
