package replica

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

var quiet = slog.New(slog.DiscardHandler)

// newLake makes a snapshot of each mutation, so that the Nth is snapshot N.
func newLake(t *testing.T, mutations ...string) *testlake.Lake {
	t.Helper()
	lake := testlake.New(t)
	applyEach(lake, mutations)
	return lake
}

func applyEach(lake *testlake.Lake, mutations []string) {
	for _, mutation := range mutations {
		lake.Apply(mutation)
	}
}

func newPool(t *testing.T, lake *testlake.Lake, options Options) *Pool {
	t.Helper()
	return openPool(t, snapshots.Options{}, options, lake.Root)
}

func openPool(t *testing.T, rootOptions snapshots.Options, options Options, specs ...string) *Pool {
	t.Helper()
	rootOptions.Logger = quiet
	pool, err := New(testlake.Open(t, rootOptions, specs...), options)
	rig.Check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// ask answers a query that must succeed.
func ask(t *testing.T, pool *Pool, statement string) *api.QueryResponse {
	t.Helper()
	response, err := pool.Query(t.Context(), statement, nil, DefaultMaxRows)
	rig.Check(t, err)
	return response
}

// rowsOf spells an answer's rows on one line, such as "1,a 2,NULL".
func rowsOf(response *api.QueryResponse) string {
	return strings.ReplaceAll(rig.Rows(response), "\n", " ")
}

// syncOf spells how an answer's first replica was found, from which snapshot to which it was brought,
// and the rows that were inserted and deleted on the way.
func syncOf(response *api.QueryResponse) string {
	report := response.Tables[0]
	return fmt.Sprintf("%s %s..%s +%d -%d", report.Cache, report.Sync.From, report.Sync.To, report.Sync.RowsInserted, report.Sync.RowsDeleted)
}

// withTable runs work while it holds a table's replica.
func withTable(ctx context.Context, pool *Pool, table string, work func(*engine.Session, *use) error) error {
	inputs := func(ctx context.Context) (*query.Inputs, error) {
		return query.Resolve(ctx, pool.roots, [][]string{{table}}, "")
	}
	return pool.with(ctx, inputs, work)
}

// replicaOf returns a table's replica, built if need be, and idle.
func replicaOf(t *testing.T, pool *Pool, table string) (r *replica) {
	t.Helper()
	rig.Check(t, withTable(t.Context(), pool, table, func(_ *engine.Session, u *use) error {
		r = u.replicas[0]
		return nil
	}))
	return r
}

// columnsOf reads columns as CREATE TABLE takes them, and gives them ids from 1.
func columnsOf(t *testing.T, text string) []*schema.Column {
	t.Helper()
	columns, err := ddl.ParseColumns(text)
	rig.Check(t, err)
	return schema.NewDefinition(columns).Columns
}

// The mutations, in the JSON that rlfs apply takes.

func create(table, columns string) string {
	return fmt.Sprintf(`{"create": {"table": %q, "columns": %q}}`, table, columns)
}

// insert appends lines of CSV, of which the first is the header.
func insert(table string, lines ...string) string {
	return rig.AppendText(table, strings.Join(lines, "\n")+"\n")
}

// The rest change the table t.

func deleteWhere(where string) string {
	return fmt.Sprintf(`{"delete": {"table": "t", "where": %q}}`, where)
}

func update(set, where string) string {
	return fmt.Sprintf(`{"update": {"table": "t", "set": [%q], "where": %q}}`, set, where)
}

func addColumn(name, sqlType, value string) string {
	return fmt.Sprintf(`{"alter": {"table": "t", "add_column": {"name": %q, "type": %q, "default": %q}}}`, name, sqlType, value)
}

func dropColumn(name string) string {
	return fmt.Sprintf(`{"alter": {"table": "t", "drop_column": {"name": %q}}}`, name)
}

func renameColumn(name, to string) string {
	return fmt.Sprintf(`{"alter": {"table": "t", "rename_column": {"name": %q, "new_name": %q}}}`, name, to)
}

func setType(name, sqlType string) string {
	return fmt.Sprintf(`{"alter": {"table": "t", "set_type": {"name": %q, "type": %q}}}`, name, sqlType)
}

func restore(to int) string { return fmt.Sprintf(`{"restore": {"table": "t", "to": %d}}`, to) }
