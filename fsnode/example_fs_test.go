package fsnode_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

// This reads a table at one snapshot, with no mount.
func ExampleFS() {
	ctx := context.Background()
	root := makeLake(ctx)
	defer os.RemoveAll(root)

	roots, err := snapshots.Open(ctx, []string{root}, snapshots.Options{})
	check(err)
	defer roots.Close()
	lake := fsnode.FS(roots, fsnode.Options{})

	// Whatever is committed from here on, pinned stays as it is.
	head, err := fs.ReadLink(lake, "@head")
	check(err)
	pinned, err := fs.Sub(lake, head)
	check(err)

	names, err := fs.Glob(pinned, "main/orders/data/*.parquet")
	check(err)
	for _, name := range names {
		fmt.Println(head, "has a file that ends with", lastBytes(pinned, name))
	}

	_, err = fs.Stat(pinned, "main/customers")
	fmt.Println("customers is missing:", errors.Is(err, fs.ErrNotExist))
	// Output:
	// @snapshot/1 has a file that ends with PAR1
	// customers is missing: true
}

// lastBytes starts as a Parquet reader does: with a file's size, and a read at its end.
func lastBytes(fsys fs.FS, name string) string {
	file, err := fsys.Open(name)
	check(err)
	defer file.Close()
	info, err := file.Stat()
	check(err)

	last := make([]byte, 4)
	_, err = file.(io.ReaderAt).ReadAt(last, info.Size()-4)
	check(err)
	return string(last)
}

// makeLake makes a root with one table. Writing needs cgo, and reading does not.
func makeLake(ctx context.Context) (root string) {
	root, err := os.MkdirTemp("", "lake")
	check(err)
	check(writer.Init(ctx, root, "ana", "", writer.Options{}))
	session, err := writer.Connect(ctx, root, writer.ConnectOptions{})
	check(err)
	defer session.Close(ctx)

	csv := &api.File{Source: &api.File_Data{Data: []byte("id,city\n1,Lima\n2,Osaka\n")}}
	orders := &api.Append{Table: "orders", Create: true, Files: []*api.File{csv}}
	_, err = session.Commit(ctx, &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: orders}}}})
	check(err)
	return root
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
