package e2e

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

// newLake makes a lake with a running writer, and the table t if it is given columns.
func newLake(m *rig.Machine, root, columns string, flags ...string) *rig.Writer {
	m.T.Helper()
	m.Run("init", root)
	w := m.StartWriter(root, flags...)
	if columns != "" {
		w.Apply(fmt.Sprintf(`{"create": {"table": "t", "columns": %q}}`, columns))
	}
	return w
}

func appendFile(table, path string) string {
	return fmt.Sprintf(`{"append": {"table": %q, "create": true, "files": [{"path": %q}]}}`, table, path)
}

func appendID(id int) string { return rig.AppendText("t", fmt.Sprintf("id\n%d\n", id)) }

func deleteWhere(table, where string) string {
	return fmt.Sprintf(`{"delete": {"table": %q, "where": %q}}`, table, where)
}

func alterT(change string) string { return `{"alter": {"table": "t", ` + change + `}}` }

func rename(from, to string) string {
	return fmt.Sprintf(`{"rename": {"table": %q, "new_name": %q}}`, from, to)
}

// appendRequest is for an append that JSON would spell too slowly.
func appendRequest(change *api.Append) *api.CommitRequest {
	return &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: change}}}}
}

const allIDs = "SELECT id FROM t ORDER BY id"

// query answers with rlfs sql, without the header.
func query(m *rig.Machine, root, statement string, flags ...string) string {
	m.T.Helper()
	output := m.Run(append([]string{"sql", root, statement, "--format", "csv"}, flags...)...)
	_, rows, _ := strings.Cut(output, "\n")
	return rows
}

// series is what a query gives for the numbers from one up to another.
func series(from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprint(n))
	}
	return strings.Join(lines, "\n")
}
