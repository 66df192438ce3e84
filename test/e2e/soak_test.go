package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

// TestSoak kills every kind of process, under load, on MinIO. RLFS_KILLS sets how many times.
func TestSoak(t *testing.T) {
	const clients, batch = 2, 10
	m, root := machine(t), rig.MinIO(t).URL("lake")
	m.Run("init", root)
	m.Run("create", root, "t", "id BIGINT, part INT", "--partition-by", "part")
	var stopping atomic.Bool
	var work sync.WaitGroup
	defer work.Wait()
	defer stopping.Store(true)

	// Each batch is retried, with its key, until it is known to be in.
	var batches atomic.Int64
	loader := must(client.New(client.Options{Socket: m.Path("writer.sock")}))
	var loading sync.WaitGroup
	for range clients {
		loading.Go(func() {
			for !stopping.Load() {
				rows, first := "id,part\n", (batches.Add(1)-1)*batch
				for id := first; id < first+batch; id++ {
					rows += fmt.Sprintf("%d,%d\n", id, id%2)
				}
				for request := rig.Request(t, rig.AppendText("t", rows)); errorOf(loader.Commit(t.Context(), request)) != nil && t.Context().Err() == nil; {
					time.Sleep(20 * time.Millisecond)
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}

	// A read may fail when its mount dies, but one that succeeds has whole batches, each once.
	var reads atomic.Int64
	duck, point := rig.NewDuck(t), m.Path("mnt")
	work.Go(func() {
		for ; !stopping.Load(); time.Sleep(100 * time.Millisecond) {
			bad, err := duck.Try(fmt.Sprintf("SELECT id // %d FROM %s GROUP BY ALL HAVING count(*) <> %[1]d", batch, rig.Parquet(point+"/main/t/data/*.parquet")))
			if err == nil && reads.Add(1) > 0 && bad != "" {
				t.Errorf("a reader saw these batches in part, or twice: %s", bad)
			}
		}
	})

	startWriter := func() *rig.Process { return m.StartWriter(root, "--socket", "writer.sock", "--takeover").Process }
	writer, mount := startWriter(), m.MountAt(point, root)
	random, kills := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	pause := func(longest time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(longest)))) }
	for kill := range scale("RLFS_KILLS", 16) {
		switch victim := []string{"writer", "mount", "compact", "gc"}[kill%4]; victim {
		case "writer":
			pause(500 * time.Millisecond)
			writer.Kill()
			writer, kills[victim] = startWriter(), kills[victim]+1
		case "mount":
			pause(500 * time.Millisecond)
			mount.Kill()
			mount, kills[victim] = m.MountAt(point, root), kills[victim]+1
		default: // the writer does that work, so it is killed in the middle of it
			request := func() { _, _ = loader.Commit(t.Context(), rig.Request(t, `{"compact": {}}`)) }
			if victim == "gc" {
				_, _ = loader.Commit(t.Context(), rig.Request(t, `{"expire": {"keep_last": 20}}`))
				request = func() { _, _ = loader.Collect(t.Context(), &api.CollectRequest{Grace: durationpb.New(0)}) }
			}
			start := time.Now()
			request() // once whole, which also tells how long it takes
			took := time.Since(start)
			pause(300 * time.Millisecond)
			work.Go(request)
			pause(took)
			writer.Kill()
			writer, kills[victim] = startWriter(), kills[victim]+1
		}
	}
	stopping.Store(true)
	loading.Wait()
	work.Wait()
	rows := batches.Load() * batch
	equal(t, "rows, distinct rows and the last", duck.Text("SELECT count(*), count(DISTINCT id), max(id) + 1 FROM %s", mount.Parquet("@head/main/t/data")), fmt.Sprintf("%d,%[1]d,%[1]d", rows))
	if t.Logf("kills: %v; %d commits; %d whole reads; %s", kills, batches.Load(), reads.Load(), m.Run("verify", root, "--data")); reads.Load() == 0 {
		t.Error("no read succeeded")
	}
}
