package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer/client"
)

// This needs a running "rlfs writer lake --socket writer.sock".
func ExampleClient_Commit() {
	writer, err := client.New(client.Options{Socket: "writer.sock"})
	if err != nil {
		log.Fatal(err)
	}
	defer writer.Close()

	orders := &api.Append{Table: "orders", Create: true, Files: []*api.File{{Source: &api.File_Path{Path: "orders.parquet"}}}}
	request := &api.CommitRequest{
		Message:   "Load the day's orders",
		Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: orders}}},
	}
	response, err := writer.Commit(context.Background(), request)
	if client.IsUnknown(err) { // the request now has its key, so it lands once
		response, err = writer.Commit(context.Background(), request)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("snapshot", response.Snapshot)
}
