package snapshots_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

var (
	ctx   = context.Background()
	quiet = slog.New(slog.DiscardHandler)
)

// newLake makes a snapshot of each mutation, so that the Nth is snapshot N.
func newLake(t *testing.T, mutations ...string) *testlake.Lake {
	lake := testlake.New(t)
	for _, mutation := range mutations {
		lake.Apply(mutation)
	}
	return lake
}

func open(t *testing.T, lake *testlake.Lake) *snapshots.Lake {
	return testlake.Open(t, snapshots.Options{Logger: quiet}, lake.Root).Whole()
}

// union joins two lakes under the names a and b.
func union(t *testing.T, a, b *testlake.Lake) *snapshots.Lake {
	return testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, "b="+b.Root, "a="+a.Root).Whole()
}

func named(text string) snapshots.TableName { return assert.Must(snapshots.ParseTableName(text)) }

// tableAtHead returns the table t.
func tableAtHead(lake *snapshots.Lake) *snapshots.Table {
	return assert.Must(assert.Must(lake.Head(ctx)).Table(ctx, named("t")))
}

// collect runs gc with no grace period.
func collect(lake *testlake.Lake) {
	assert.Must(lake.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(0)}))
}

// The mutations, in the JSON that rlfs apply takes.

func create(table, columns string) string { return createPartitioned(table, columns, "") }

func createPartitioned(table, columns, keys string) string {
	return fmt.Sprintf(`{"create": {"table": %q, "columns": %q, "partition_by": %q}}`, table, columns, keys)
}

// insert appends lines of CSV, of which the first is the header.
func insert(table string, lines ...string) string {
	return rig.AppendText(table, strings.Join(lines, "\n")+"\n")
}

func deleteWhere(table, where string) string {
	return fmt.Sprintf(`{"delete": {"table": %q, "where": %q}}`, table, where)
}

func alter(table, change string) string {
	return fmt.Sprintf(`{"alter": {"table": %q, %s}}`, table, change)
}

func rename(table, to string) string {
	return fmt.Sprintf(`{"rename": {"table": %q, "new_name": %q}}`, table, to)
}

func drop(table string) string { return fmt.Sprintf(`{"drop": {"table": %q}}`, table) }

func restore(table string, to int) string {
	return fmt.Sprintf(`{"restore": {"table": %q, "to": %d}}`, table, to)
}

func view(name, query string) string {
	return fmt.Sprintf(`{"view": {"name": %q, "query": %q}}`, name, query)
}

func seal(table, before string) string {
	return fmt.Sprintf(`{"seal": {"table": %q, "before": %q}}`, table, before)
}

func tag(name string, snapshot int) string {
	return fmt.Sprintf(`{"tag": {"name": %q, "snapshot": %d}}`, name, snapshot)
}

func keepLast(count int) string { return fmt.Sprintf(`{"expire": {"keep_last": %d}}`, count) }
