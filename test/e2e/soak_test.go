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

// soakBatch is how many rows each commit of the soak has.
const soakBatch = 10

// soak is a root under load, with the processes that are killed.
type soak struct {
	t      *testing.T
	m      *rig.Machine
	root   string
	duck   *rig.Duck
	client *client.Client
	random *rand.Rand
	writer *rig.Writer
	mount  *rig.Mount

	stopping       atomic.Bool
	loading, work  sync.WaitGroup
	batches, reads atomic.Int64
}

// TestSoak kills every kind of process, under load, on MinIO. RLFS_KILLS sets how many times.
func TestSoak(t *testing.T) {
	m := machine(t)
	s := &soak{
		t:      t,
		m:      m,
		root:   rig.MinIO(t).URL("lake"),
		duck:   rig.NewDuck(t),
		client: must(client.New(client.Options{Socket: m.Path("writer.sock")})),
		random: rand.New(rand.NewPCG(1, 2)),
	}
	m.Run("init", s.root)
	m.Run("create", s.root, "t", "id BIGINT, part INT", "--partition-by", "part")

	defer s.work.Wait()
	defer s.stopping.Store(true)
	s.loading.Go(s.load)
	s.loading.Go(s.load)
	s.work.Go(s.read)
	s.startWriter()
	s.startMount()

	victims := []string{"writer", "mount", "compact", "gc"}
	kills := map[string]int{}
	for i := range scale("RLFS_KILLS", 16) {
		victim := victims[i%len(victims)]
		s.kill(victim)
		kills[victim]++
	}

	s.stopping.Store(true)
	s.loading.Wait()
	s.work.Wait()

	got := s.duck.Text("SELECT count(*), count(DISTINCT id), max(id) + 1 FROM %s", s.mount.Parquet("@head/main/t/data"))
	equal(t, "rows, distinct rows and the last", got, fmt.Sprintf("%d,%[1]d,%[1]d", s.batches.Load()*soakBatch))
	verified := m.Run("verify", s.root, "--data")
	t.Logf("kills: %v; %d commits; %d whole reads; %s", kills, s.batches.Load(), s.reads.Load(), verified)
	if s.reads.Load() == 0 {
		t.Error("no read succeeded")
	}
}

func (s *soak) startWriter() {
	s.writer = s.m.StartWriter(s.root, "--socket", "writer.sock", "--takeover")
}

func (s *soak) startMount() { s.mount = s.m.MountAt(s.m.Path("mnt"), s.root) }

// load commits batches of new rows until the soak stops.
func (s *soak) load() {
	for !s.stopping.Load() {
		first := (s.batches.Add(1) - 1) * soakBatch
		rows := "id,part\n"
		for id := first; id < first+soakBatch; id++ {
			rows += fmt.Sprintf("%d,%d\n", id, id%2)
		}

		s.insist(rig.Request(s.t, rig.AppendText("t", rows)))
		time.Sleep(20 * time.Millisecond)
	}
}

// insist retries a request, with its key, until it is known to be in or the test has ended.
func (s *soak) insist(request *api.CommitRequest) {
	ctx := s.t.Context()
	for {
		_, err := s.client.Commit(ctx, request)
		if err == nil || ctx.Err() != nil {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// read reads the table until the soak stops.
func (s *soak) read() {
	for !s.stopping.Load() {
		s.readOnce()
		time.Sleep(100 * time.Millisecond)
	}
}

// readOnce may fail when its mount dies, but if it succeeds it must see whole batches, each once.
func (s *soak) readOnce() {
	files := rig.Parquet(s.m.Path("mnt/main/t/data/*.parquet"))
	bad, err := s.duck.Try(fmt.Sprintf("SELECT id // %d FROM %s GROUP BY ALL HAVING count(*) <> %[1]d", soakBatch, files))
	if err != nil {
		return
	}

	s.reads.Add(1)
	if bad != "" {
		s.t.Errorf("a reader saw these batches in part, or twice: %s", bad)
	}
}

// kill kills a process, and starts its successor. The writer does the work of compact and gc, so it is killed in their midst.
func (s *soak) kill(victim string) {
	ctx := s.t.Context()
	switch victim {
	case "writer":
		s.pauseUpTo(500 * time.Millisecond)
		s.writer.Kill()
		s.startWriter()
	case "mount":
		s.pauseUpTo(500 * time.Millisecond)
		s.mount.Kill()
		s.startMount()
	case "compact":
		s.killWriterDuring(func() { _, _ = s.client.Commit(ctx, rig.Request(s.t, `{"compact": {}}`)) })
	case "gc":
		_, _ = s.client.Commit(ctx, rig.Request(s.t, `{"expire": {"keep_last": 20}}`))
		s.killWriterDuring(func() { _, _ = s.client.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(0)}) })
	}
}

func (s *soak) killWriterDuring(request func()) {
	start := time.Now()
	request() // once whole, which also tells how long it takes
	took := time.Since(start)

	s.pauseUpTo(300 * time.Millisecond)
	s.work.Go(request)
	s.pauseUpTo(took)
	s.writer.Kill()
	s.startWriter()
}

func (s *soak) pauseUpTo(longest time.Duration) {
	time.Sleep(time.Duration(s.random.Int64N(int64(longest))))
}
