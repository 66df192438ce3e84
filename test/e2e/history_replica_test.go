package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const replicaDigest = "SELECT count(*), coalesce(sum(hash(t::VARCHAR)), 0)::VARCHAR FROM t"

func TestReplicasFollowRandomHistories(t *testing.T) {
	eachHistory(t, 1001, 2, func(h *history) {
		server := h.startServer()
		outcomes := map[string]int{}
		for range 30 {
			for range pick(h, 1, 1, 3) {
				h.step()
			}
			server = h.perhapsHarm(server)

			answer := server.Ask(replicaDigest)
			outcomes[answer.Tables[0].Cache]++
			if want := h.duck.Text(replicaDigest); rig.Rows(answer) != want {
				h.Fatalf("at snapshot %d the replica has %s, not %s, after %v", h.head, rig.Rows(answer), want, answer.Tables[0])
			}

			id := cmp.Or(h.duck.Text("SELECT id FROM t ORDER BY hash(id, %d) LIMIT 1", h.head), "0")
			lookup := replicaDigest + " WHERE id = " + id
			equal(h, "a lookup", rig.Rows(server.Ask(lookup)), h.duck.Text("%s", lookup))
		}

		if outcomes["hit"] < 10 {
			h.Errorf("too few syncs were incremental: %v", outcomes)
		}
	})
}

func (h *history) startServer() *rig.Server {
	return h.m.Serve("lake", "--cache-dir", "cache", "--reindex-floor", "500")
}

// perhapsHarm may kill the server, or remove or damage a file of its replica. It returns the server that then runs.
func (h *history) perhapsHarm(server *rig.Server) *rig.Server {
	files := must(filepath.Glob(h.m.Path("cache/replicas/*/*")))
	fate := h.random.IntN(12)

	switch {
	case fate < 2: // likely in mid-sync
		delay := time.Duration(h.random.IntN(40_000)) * time.Microsecond
		time.AfterFunc(delay, func() { server.Signal(syscall.SIGKILL) })
		_, _ = server.Try(replicaDigest)
		server.Wait()
		return h.startServer()

	case fate == 2 && len(files) > 0:
		rig.Check(h, os.Remove(pick(h, files...)))

	case fate == 3 && len(files) > 0:
		server.Stop()
		data := must(os.ReadFile(files[0]))
		for at := h.random.IntN(50_000); at < len(data); at += 50_000 {
			data[at] ^= 1
		}
		rig.Check(h, os.WriteFile(files[0], data, 0o600))
		return h.startServer()
	}
	return server
}
