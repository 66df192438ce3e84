package writer_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer"
)

func ExampleConnect() {
	ctx := context.Background()
	root, err := os.MkdirTemp("", "lake")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	if err := writer.Init(ctx, root, "ana", "", writer.Options{}); err != nil {
		log.Fatal(err)
	}

	session, err := writer.Connect(ctx, root, writer.ConnectOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close(ctx)

	csv := &api.File{Source: &api.File_Data{Data: []byte("id,city\n1,Lima\n")}}
	orders := &api.Append{Table: "orders", Create: true, Files: []*api.File{csv}}
	response, err := session.Commit(ctx, &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: orders}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("snapshot", response.Snapshot)
	// Output: snapshot 1
}
