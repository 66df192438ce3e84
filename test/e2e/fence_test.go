package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

// checkOnce fails unless the table has every acknowledged id, no id twice, and no id that was refused.
func checkOnce(t *testing.T, m *rig.Machine, root string, outcomes map[int]error) {
	t.Helper()
	copies := map[string]int{}
	for id := range strings.FieldsSeq(query(m, root, allIDs)) {
		copies[id]++
	}

	for id, err := range outcomes {
		n := copies[fmt.Sprint(id)]
		wasRefused := err != nil && !client.IsUnknown(err)
		isLost := err == nil && n == 0
		isUnwanted := wasRefused && n > 0
		if n > 1 || isLost || isUnwanted {
			t.Errorf("the row %d is there %d times, and its commit gave %v", id, n, err)
		}
	}
	m.Run("verify", root, "--data")
}

// load commits single rows from several clients until their writer fails them.
type load struct {
	clients  sync.WaitGroup
	mu       sync.Mutex
	outcomes map[int]error
	next     atomic.Int64
	acked    atomic.Int64
}

// on starts clients of a writer, and returns once it has taken some of their commits.
func (l *load) on(t *testing.T, w *rig.Writer) {
	for range 3 {
		l.clients.Go(func() { l.commitUntilFailure(t, w) })
	}

	before := l.acked.Load()
	w.Await("it had taken commits", func() bool { return l.acked.Load() > before+5 })
}

func (l *load) commitUntilFailure(t *testing.T, w *rig.Writer) {
	for {
		id := int(l.next.Add(1))
		_, err := w.Commit(t.Context(), rig.Request(t, appendID(id)))
		l.mu.Lock()
		l.outcomes[id] = err
		l.mu.Unlock()

		if err != nil {
			return
		}
		l.acked.Add(1)
	}
}

func TestTwoWritersRace(t *testing.T) {
	onEachStore(t, func(t *testing.T, m *rig.Machine, root string) {
		m.Run("create", root, "t", "id INT")
		l := &load{outcomes: map[int]error{}}
		old := m.StartWriter(root, "--socket", "0.sock")
		l.on(t, old)
		m.Refused(4, "another writer is live.*--takeover", "writer", root)

		for round := 1; round <= 3; round++ {
			rival := m.StartWriter(root, "--takeover", "--socket", fmt.Sprint(round, ".sock"))
			l.on(t, rival)
			equal(t, "the loser's exit code", old.Wait().Code, 4)
			old = rival
		}

		equal(t, "the winner's exit code", old.Stop().Code, 0)
		l.clients.Wait()
		checkOnce(t, m, root, l.outcomes)
	})
}

func TestSleepersWakeAfterATakeoverAndAFullGC(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"local", "MinIO"} {
		t.Run(store, func(t *testing.T) {
			m := machine(t)
			root := "lake"
			duck := rig.NewDuck(t)
			if store == "MinIO" {
				root = rig.MinIO(t).URL("lake")
			}
			old := newLake(m, root, "id INT", "--socket", "old.sock")
			old.Apply(appendID(1))
			mount := m.Mount(root, "--max-staleness", "0")

			old.Signal(syscall.SIGSTOP)
			mount.Signal(syscall.SIGSTOP)
			late := make(chan error)
			go func() { late <- errorOf(old.Commit(t.Context(), rig.Request(t, appendID(-1)))) }()

			current := m.StartWriter(root, "--takeover")
			for id := 2; id <= 12; id++ {
				current.Apply(appendID(id))
				if id%4 == 0 {
					current.Apply(`{"compact": {}}`, `{"expire": {"keep_last": 1}}`)
					matches(t, "gc", m.Run("gc", root, "--grace", "0", "--json"), `"catalog":\{"objects":[1-9]`)
				}
			}

			old.Signal(syscall.SIGCONT)
			mount.Signal(syscall.SIGCONT)
			err := <-late
			if err == nil {
				t.Error("the deposed writer acknowledged a commit")
			}
			equal(t, "its exit code", old.Wait().Code, 4)
			equal(t, "the rows", duck.Text("FROM %s ORDER BY id", mount.Parquet("main/t/data")), series(1, 12))

			current.Apply(appendID(13))
			m.Run("verify", root, "--data")
		})
	}
}

func TestSixteenCommandsAtOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, m *rig.Machine, root string) {
		var commands []*rig.Process
		for id := 1; id <= 16; id++ {
			input := m.Write(fmt.Sprint(id, ".csv"), fmt.Sprint("id\n", id))
			commands = append(commands, m.Start("append", root, "t", input, "--create"))
		}

		snapshots := map[string]bool{}
		for _, command := range commands {
			result := command.Wait()
			equal(t, "the exit code, with "+result.Stderr, result.Code, 0)
			snapshots[result.Stdout] = true
		}
		equal(t, "snapshots", len(snapshots), 16)
		equal(t, "the rows", query(m, root, allIDs), series(1, 16))
	})
}

func TestKillingTheWriterLosesNoCommit(t *testing.T) {
	onEachStore(t, func(t *testing.T, m *rig.Machine, root string) {
		m.Run("create", root, "t", "id INT")
		l := &load{outcomes: map[int]error{}}
		random := rand.New(rand.NewPCG(1, 1))

		for range 6 {
			w := m.StartWriter(root)
			l.on(t, w)
			time.Sleep(time.Duration(random.IntN(100_000)) * time.Microsecond)
			w.Kill()
			l.clients.Wait()
		}
		checkOnce(t, m, root, l.outcomes)
	})
}
