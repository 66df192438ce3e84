package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/writer"
)

// buildDemo makes the lake beside its place and then moves it there, so that one which is there is whole.
func buildDemo(ctx context.Context, root string) error {
	if exists(root) {
		return nil
	}
	if err := engine.Available(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(root), 0o777); err != nil {
		return err
	}

	draft := root + "-" + rand.Text()[:8]
	defer os.RemoveAll(draft)
	if err := fillDemo(ctx, draft); err != nil {
		return err
	}
	return os.Rename(draft, root)
}

func fillDemo(ctx context.Context, root string) error {
	if err := writer.Init(ctx, root, "demo", "", writer.Options{}); err != nil {
		return err
	}
	session, err := writer.Connect(ctx, root, writer.ConnectOptions{})
	if err != nil {
		return err
	}

	for _, request := range demoHistory() {
		if _, err := session.Commit(ctx, request); err != nil {
			return errors.Join(err, session.Close(ctx))
		}
	}
	return session.Close(ctx)
}

// demoHistory is the commits of a small shop.
func demoHistory() []*api.CommitRequest {
	create := &api.Create{
		Table:       "orders",
		Columns:     "id BIGINT NOT NULL, placed TIMESTAMP, city VARCHAR, item VARCHAR, amount DECIMAL(8,2)",
		PartitionBy: "month(placed)",
	}
	tag := &api.Tag{Name: "before-refunds"}
	refund := &api.Delete{Table: "orders", Where: "item = 'cocoa'"}
	currency := &api.AddColumn{Name: "currency", Type: "VARCHAR", Default: new("EUR")}
	addCurrency := &api.Alter{Table: "orders", Kind: &api.Alter_AddColumn{AddColumn: currency}}
	report := &api.View{Name: "sales", Query: "SELECT city, sum(amount) AS total FROM orders GROUP BY city ORDER BY city"}

	commit := func(message string, mutations ...*api.Mutation) *api.CommitRequest {
		return &api.CommitRequest{Author: "demo", Message: message, Mutations: mutations}
	}
	return []*api.CommitRequest{
		commit("Load the first orders", &api.Mutation{Kind: &api.Mutation_Create{Create: create}}, demoOrders(1, 1000)),
		commit("Load more orders", demoOrders(1001, 1500), &api.Mutation{Kind: &api.Mutation_Tag{Tag: tag}}),
		commit("Refund the cocoa", &api.Mutation{Kind: &api.Mutation_Delete{Delete: refund}}),
		commit("Record the currency", &api.Mutation{Kind: &api.Mutation_Alter{Alter: addCurrency}}),
		commit("Add a report", &api.Mutation{Kind: &api.Mutation_View{View: report}}),
	}
}

// demoOrders appends the orders with a range of ids. They are made by a formula, so that they are the same
// everywhere, and its constants only scatter the values.
func demoOrders(first, last int) *api.Mutation {
	opening := time.Date(2026, time.January, 1, 8, 0, 0, 0, time.UTC)
	cities := []string{"Lisbon", "Nairobi", "Osaka", "Quito"}
	items := []string{"tea", "coffee", "cocoa"}

	text := []byte("id,placed,city,item,amount\n")
	for id := first; id <= last; id++ {
		placed := opening.Add(time.Duration(id) * 83 * time.Minute)
		city := cities[id*id/7%len(cities)]
		item := items[id%len(items)]
		euros := 3 + id*37%40
		cents := id * 25 % 100
		text = fmt.Appendf(text, "%d,%s,%s,%s,%d.%02d\n", id, placed.Format(time.DateTime), city, item, euros, cents)
	}

	file := &api.File{Name: "orders.csv", Source: &api.File_Data{Data: text}}
	return &api.Mutation{Kind: &api.Mutation_Append{Append: &api.Append{Table: "orders", Files: []*api.File{file}}}}
}
