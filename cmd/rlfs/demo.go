package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Build a sample lake, mount it, and print things to try",
		Long: `Build a sample lake in DIR/lake, mount it in the background at DIR/mnt, and print things to try.

DIR is rlfs-demo unless given. If it holds the demo already, that is mounted again.`,
		Example: `  rlfs demo`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, dir := command.Context(), append(args, "rlfs-demo")[0]
			if strings.HasPrefix(dir, "-") || strings.Contains(dir, "=") && !filepath.IsAbs(dir) {
				dir = "./" + dir
			}
			root, point := strings.TrimSuffix(dir, "/")+"/lake", strings.TrimSuffix(dir, "/")+"/mnt"
			if err := buildDemo(ctx, root); err != nil {
				return err
			}
			if _, err := os.Stat(filepath.Join(point, "@status.json")); err != nil {
				if err := startDaemon(ctx, []string{"mount", "--daemon", "--cache-dir", filepath.Join(dir, "cache"), root, point}); err != nil {
					return err
				}
			}
			return a.result(map[string]string{"root": root, "mount": point}, "%s", demoText(root, point))
		},
	}
}

// demoHistory is a small shop. Its rows are made by a formula, so that they are the same everywhere.
func demoHistory() []*api.CommitRequest {
	orders := func(first, last int) []*api.File {
		text := []byte("id,placed,city,item,amount\n")
		cities, items := []string{"Lisbon", "Nairobi", "Osaka", "Quito"}, []string{"tea", "coffee", "cocoa"}
		for id := first; id <= last; id++ {
			placed := time.Date(2026, time.January, 1, 8, 0, 0, 0, time.UTC).Add(time.Duration(id) * 83 * time.Minute)
			text = fmt.Appendf(text, "%d,%s,%s,%s,%d.%02d\n", id, placed.Format(time.DateTime), cities[id*id/7%len(cities)], items[id%len(items)], 3+id*37%40, id*25%100)
		}
		return []*api.File{{Name: "orders.csv", Source: &api.File_Data{Data: text}}}
	}
	commit := func(message string, mutations ...*api.Mutation) *api.CommitRequest {
		return &api.CommitRequest{Author: "demo", Message: message, Mutations: mutations}
	}
	return []*api.CommitRequest{
		commit("Load the first orders",
			&api.Mutation{Kind: &api.Mutation_Create{Create: &api.Create{Table: "orders", Columns: "id BIGINT NOT NULL, placed TIMESTAMP, city VARCHAR, item VARCHAR, amount DECIMAL(8,2)", PartitionBy: "month(placed)"}}},
			&api.Mutation{Kind: &api.Mutation_Append{Append: &api.Append{Table: "orders", Files: orders(1, 1000)}}}),
		commit("Load more orders",
			&api.Mutation{Kind: &api.Mutation_Append{Append: &api.Append{Table: "orders", Files: orders(1001, 1500)}}},
			&api.Mutation{Kind: &api.Mutation_Tag{Tag: &api.Tag{Name: "before-refunds"}}}),
		commit("Refund the cocoa", &api.Mutation{Kind: &api.Mutation_Delete{Delete: &api.Delete{Table: "orders", Where: "item = 'cocoa'"}}}),
		commit("Record the currency", &api.Mutation{Kind: &api.Mutation_Alter{Alter: &api.Alter{Table: "orders",
			Kind: &api.Alter_AddColumn{AddColumn: &api.AddColumn{Name: "currency", Type: "VARCHAR", Default: new("EUR")}}}}}),
		commit("Add a report", &api.Mutation{Kind: &api.Mutation_View{View: &api.View{Name: "sales", Query: "SELECT city, sum(amount) AS total FROM orders GROUP BY city ORDER BY city"}}}),
	}
}

// buildDemo makes the lake beside its place and then moves it there, so that one which is there is whole.
func buildDemo(ctx context.Context, root string) error {
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	if err := cmp.Or(engine.Available(), os.MkdirAll(filepath.Dir(root), 0o777)); err != nil {
		return err
	}
	draft := root + "-" + rand.Text()[:8]
	defer os.RemoveAll(draft)
	if err := writer.Init(ctx, draft, "demo", "", writer.Options{}); err != nil {
		return err
	}
	session, err := writer.Connect(ctx, draft, writer.ConnectOptions{})
	if err != nil {
		return err
	}
	for _, request := range demoHistory() {
		if err == nil {
			_, err = session.Commit(ctx, request)
		}
	}
	if err = errors.Join(err, session.Close(ctx)); err != nil {
		return err
	}
	return os.Rename(draft, root)
}

func demoText(root, point string) string {
	self := shellescape.Quote(os.Args[0])
	if strings.Contains(os.Args[0], "/go-build") {
		self = "go run ./cmd/rlfs"
	}
	query := func(path string) string {
		statement := "SELECT item, count(*) FROM " + names.Literal(names.Glob(point)+path+"/main/orders/data/*.parquet") + " GROUP BY item"
		if strings.ContainsAny(statement, "\"$`\\!") {
			return shellescape.Quote(statement)
		}
		return `"` + statement + `"`
	}
	return fmt.Sprintf(`The lake in %[2]s is mounted at %[3]s. Things to try:

  ls %[3]s/main/orders %[3]s/@snapshot
  cat %[3]s/main/orders/schema.sql
  cat %[3]s/main/orders/@lookup/id/43
  %[1]s log %[2]s

The same table before and after a delete, with any Parquet reader:

  duckdb -c %[4]s
  duckdb -c %[5]s

Change it, and look again:

  %[1]s delete %[2]s orders --where "city = 'Osaka'"
  %[1]s sql %[2]s 'FROM sales'

When you are done:

  %[1]s unmount %[3]s`, self, shellescape.Quote(root), shellescape.Quote(point), query("/@snapshot/2"), query(""))
}
