package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

const manyFiles = 1100

// oddTables have names that URLs, XML, globs or signatures could each get wrong.
var oddTables = []names.Table{{Schema: "a b+c", Name: "東京 & <é>"}, {Schema: "main", Name: "50%/*?#'~"}}

// lakeForGateways has the table t, whose ids 1 to manyFiles each have a file, and the odd tables.
func lakeForGateways(m *rig.Machine) (w *rig.Writer, snapshot int64) {
	w = newLake(m, "lake", "")
	w.Apply(`{"create": {"table": "t", "columns": "id INT", "partition_by": "id"}}`)
	w.Apply(rig.AppendText("t", "id\n"+series(1, manyFiles)))
	for _, table := range oddTables {
		snapshot = w.Apply(fmt.Sprintf(`{"create": {"table": %q, "columns": "id INT"}}`, table.SQL()), rig.AppendText(table.SQL(), "id\n7\n8\n"))
	}
	return w, snapshot
}

// keepCommitting moves t's rows from early files to new ones, and adds the next id. A listing of two snapshots would lose or repeat one.
func keepCommitting(t *testing.T, w *rig.Writer) {
	ctx, stop := context.WithCancel(context.Background())
	var committing sync.WaitGroup
	t.Cleanup(committing.Wait)
	t.Cleanup(stop)

	committing.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			rewrite := &api.Mutation{Kind: &api.Mutation_Delete{Delete: &api.Delete{Table: "t", Where: fmt.Sprint("id = ", n)}}}
			rows := &api.File{Source: &api.File_Data{Data: fmt.Appendf(nil, "id\n%d\n%d\n", n, manyFiles+n)}}
			request := appendRequest(&api.Append{Table: "t", Files: []*api.File{rows}})
			request.Mutations = append([]*api.Mutation{rewrite}, request.Mutations...)
			if _, err := w.Commit(context.Background(), request); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
	})
}

// fleet is two gateways behind a balancer, beside a mount of the same lake.
type fleet struct {
	*rig.Machine
	*rig.Balancer
	mount *rig.Mount
	// pinned are the tables' folders in one snapshot.
	pinned []string
}

func TestClientsAgreeWithTheMountThroughAFleet(t *testing.T) {
	m := machine(t)
	w, snapshot := lakeForGateways(m)
	// A gateway is then often behind the one that has listed a file.
	doomed := m.StartGateway("lake", "--max-staleness", "5s")
	f := fleet{Machine: m, mount: m.Mount("lake"), Balancer: rig.Balance(t, doomed, m.StartGateway("lake"))}
	for _, table := range append(oddTables, names.Table{Schema: "main", Name: "t"}) {
		f.pinned = append(f.pinned, fmt.Sprintf("@snapshot/%d/%s/%s", snapshot, names.Escape(table.Schema), names.Escape(table.Name)))
	}
	keepCommitting(t, w)

	f.checkDuckDB(t)
	f.checkRclone(t)
	for _, client := range []string{"polars", "pyarrow", "boto3"} {
		f.python(needPython(t, frameLibraries+", boto3"), client, append(f.pinned, "main/t")...)
	}

	// One gateway is killed in the middle of a client's work.
	before := f.Answered[0].Load()
	client := rig.Start(t, f.pythonCommand(rig.Tool(t, "deltalake-python"), "delta", f.pinned))
	client.Await("it was under way", func() bool { return f.Answered[0].Load() > before+100 })
	doomed.Kill()
	if result := client.Wait(); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	f.checkDuckDB(t)
}

func (f fleet) pythonCommand(interpreter, client string, tables []string) *exec.Cmd {
	return f.Command(interpreter, append([]string{"-P", pythonScript("gateway.py"), client, f.Endpoint, f.mount.Path()}, tables...)...)
}

func (f fleet) python(interpreter, client string, tables ...string) {
	if result := rig.Start(f.T, f.pythonCommand(interpreter, client, tables)).Wait(); result.Code != 0 {
		f.T.Fatalf("%s: %s", client, result.Stderr)
	}
}

func (f fleet) duckDB(query string) string {
	output := f.Exec(rig.Tool(f.T, "duckdb"), "-unsigned", "-bail", "-csv", "-noheader", "-c", rig.HTTPFS(f.Endpoint)+query)
	return strings.TrimPrefix(output, "true\n")
}

func (f fleet) checkDuckDB(t *testing.T) {
	const summary = "SELECT count(*), sum(id), bit_xor(hash(id)) FROM "
	for _, table := range f.pinned {
		through := f.duckDB(summary + rig.Parquet("s3://bucket/"+table+"/data/*.parquet"))
		equal(t, table, through, f.duckDB(summary+rig.Parquet(f.mount.Path(table, "data/*.parquet"))))
	}

	const isOneToN = "SELECT count(*) = max(id) AND count(*) = count(DISTINCT id) FROM "
	equal(t, "the live table", f.duckDB(isOneToN+"'s3://bucket/main/t/data/*.parquet'"), "true")
	equal(t, "the rows beside t's, in the whole bucket", f.duckDB("SELECT count(*) - max(id) FROM 's3://bucket/**/*.parquet'"), "4")
}

func (f fleet) checkRclone(t *testing.T) {
	rclone := func(args ...string) string {
		remote := []string{"--config", os.DevNull, "--s3-provider", "Other", "--s3-env-auth", "--s3-endpoint", f.Endpoint}
		return f.Exec(rig.Tool(t, "rclone"), append(remote, args...)...)
	}
	snapshot, _, _ := strings.Cut(f.pinned[len(f.pinned)-1], "/main/")

	// Those two texts name files as their own front does.
	rclone("copy", ":s3:bucket/"+snapshot, "copied", "--transfers", "8")
	f.Exec("diff", "-r", "--exclude", "files.txt", "--exclude", "@views.sql", "copied", f.mount.Path(snapshot))
}
