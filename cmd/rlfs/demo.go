package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/model/names"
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
			dir := "rlfs-demo"
			if len(args) > 0 {
				dir = args[0]
			}
			return a.runDemo(command.Context(), unmistakablePath(dir))
		},
	}
}

// unmistakablePath spells a path so that no command takes it for a flag, or for NAME=ROOT.
func unmistakablePath(path string) string {
	looksLikeFlag := strings.HasPrefix(path, "-")
	looksNamed := strings.Contains(path, "=") && !filepath.IsAbs(path)
	if looksLikeFlag || looksNamed {
		return "./" + path
	}
	return path
}

func (a *app) runDemo(ctx context.Context, dir string) error {
	prefix := strings.TrimSuffix(dir, "/") // filepath.Join would drop a leading ./
	root := prefix + "/lake"
	point := prefix + "/mnt"

	if err := buildDemo(ctx, root); err != nil {
		return err
	}
	if !exists(filepath.Join(point, "@status.json")) {
		mount := []string{"mount", "--daemon", "--cache-dir", filepath.Join(dir, "cache"), root, point}
		if err := startDaemon(ctx, mount); err != nil {
			return err
		}
	}
	return a.result(map[string]string{"root": root, "mount": point}, "%s", demoText(root, point))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// demoQuery is a query over the orders in a folder of the mount, quoted for a shell.
func demoQuery(point, folder string) string {
	files := names.Glob(point) + folder + "/main/orders/data/*.parquet"
	statement := "SELECT item, count(*) FROM " + names.Literal(files) + " GROUP BY item"
	if strings.ContainsAny(statement, "\"$`\\!") {
		return shellescape.Quote(statement)
	}
	return `"` + statement + `"` // which is easier to read, since the statement holds single quotes
}

func demoText(root, point string) string {
	self := shellescape.Quote(os.Args[0])
	if strings.Contains(os.Args[0], "/go-build") {
		self = "go run ./cmd/rlfs"
	}

	return fmt.Sprintf(`The lake in %[2]s is mounted at %[3]s. Things to try:

  cat %[3]s/main/orders/about.txt
  cat %[3]s/main/orders/@rows/20.txt
  ls %[3]s/main/orders %[3]s/@snapshot
  cat %[3]s/main/orders/@lookup/id/43
  %[1]s log %[2]s

The same table before and after a delete, with any Parquet reader:

  duckdb -c %[4]s
  duckdb -c %[5]s

Change it, and look again:

  %[1]s delete %[2]s orders --where "city = 'Osaka'"
  %[1]s sql %[2]s 'FROM sales'

When you are done:

  %[1]s unmount %[3]s`, self, shellescape.Quote(root), shellescape.Quote(point), demoQuery(point, "/@snapshot/2"), demoQuery(point, ""))
}
