package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func startStandby(m *rig.Machine, root string, flags ...string) *rig.Process {
	standby := m.Start(append([]string{"writer", root, "--standby"}, flags...)...)
	standby.Await("it was waiting", func() bool { return strings.Contains(standby.Stderr(), "waiting") })
	return standby
}

func TestAStandbyTakesOverWhenTheHeartbeatStops(t *testing.T) {
	m := machine(t)
	first := newLake(m, "lake", "id INT", "--socket", "first.sock")
	standby := startStandby(m, "lake")
	first.Apply(appendID(1))
	equal(t, "the standby's output while the first is live", standby.Stdout(), "")

	first.Signal(syscall.SIGSTOP) // to the standby, as if its machine had gone
	standby.AwaitSocket()
	m.Run("append", "lake", "t", m.Write("a.csv", "id\n2\n"))
	first.Signal(syscall.SIGCONT)
	equal(t, "the first's exit code", first.Wait().Code, 4)
	equal(t, "the rows", query(m, "lake", allIDs), series(1, 2))
}

func TestAStandbyMakesOneRequestAHeartbeat(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	watched := bucket.Another()
	first := newLake(m, bucket.URL("lake"), "id INT", "--socket", "first.sock")
	standby := startStandby(m, watched.URL("lake"))
	awaitBeats := func(beats int) {
		bucket.Take()
		standby.Await("the first had beaten", func() bool {
			beats -= count(bucket.Take(), "PUT lake/writer/")
			return beats <= 0
		})
	}

	awaitBeats(2)
	watched.Take()
	awaitBeats(3)
	requests := watched.Take()
	if len(requests) > 3 {
		t.Errorf("in three heartbeats the standby made %d requests: %v", len(requests), requests)
	}

	first.Stop()
	standby.AwaitSocket()
}

func TestAStandbyOutlastsTheStoresFailures(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	watched := bucket.Another()
	first := newLake(m, bucket.URL("lake"), "id INT", "--socket", "first.sock")
	standby := startStandby(m, watched.URL("lake"), "--timeout", "200ms")

	for code, status := range map[string]int{"ExpiredToken": http.StatusBadRequest, "SlowDown": http.StatusServiceUnavailable} {
		watched.Intercept(refusing(status, code))
		standby.Await("it warned of "+code, func() bool { return strings.Contains(standby.Stderr(), code) })
	}

	watched.Intercept(nil)
	first.Stop()
	standby.AwaitSocket()
}
