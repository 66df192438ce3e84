package e2e

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

// stack is a feed's writer and root, whose table t holds trades.
type stack struct {
	m    *rig.Machine
	name string
	*rig.Writer
}

func newStack(m *rig.Machine, name string, flags ...string) *stack {
	s := &stack{m: m, name: name, Writer: newLake(m, name, "", flags...)}
	s.Apply(`{"create": {"table": "t", "columns": "id BIGINT, day DATE, symbol VARCHAR, side VARCHAR", "partition_by": "day, symbol"}}`)
	return s
}

func trade(id, day int, symbol string) string {
	side := "buy"
	if id%2 == 1 {
		side = "sell"
	}
	return fmt.Sprintf(`{"id": %d, "day": "2026-12-%d", "symbol": %q, "side": %q}`+"\n", id, day, symbol, side)
}

// feed is a running rlfs capture.
type feed struct {
	*rig.Process
	in io.WriteCloser
}

func startFeed(m *rig.Machine, root string, flags ...string) *feed {
	command := m.Command(rlfs, append([]string{"capture", root, "t", "--interval", "10ms", "--json"}, flags...)...)
	in := must(command.StdinPipe())
	return &feed{Process: rig.Start(m.T, command), in: in}
}

// send returns once rows are acknowledged.
func (f *feed) send(position int, rows ...string) {
	must(io.WriteString(f.in, strings.Join(rows, "")))
	f.Await("it acknowledged the rows", func() bool { return strings.Contains(f.Stdout(), fmt.Sprintf(`"position":%d,`, position)) })
}

func TestThreeStacksAreOneTable(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	feeds := map[string]*feed{}
	for _, name := range []string{"a", "b", "c"} {
		newStack(m, name)
		feeds[name] = startFeed(m, name, "--roll")
	}

	mounts := []*rig.Mount{m.Mount("a", "b", "c", "--union"), m.Mount("c", "b", "a", "--union")}
	check := func(folder, want string) {
		t.Helper()
		for _, mount := range mounts {
			ids := duck.Text("SELECT id FROM %s ORDER BY id", mount.Parquet("main/t", folder))
			equal(t, folder, strings.ReplaceAll(ids, "\n", " "), want)
		}
	}

	feeds["a"].send(2, trade(1, 24, "A"), trade(2, 24, "X"))
	feeds["b"].send(1, trade(3, 24, "B"))
	feeds["c"].send(1, trade(4, 24, "X"))
	mounts = append(mounts, m.Mount("a", "b", "c", "--union"))
	check("@partitions/day_key=2026-12-24/symbol_key=X", "2 4")
	equal(t, "the groups", duck.Text("SELECT side, count(*) FROM %s GROUP BY side ORDER BY side", mounts[0].Parquet("main/t/data")), "buy,2\nsell,2")

	feeds["a"].send(3, trade(5, 25, "A"))
	feeds["c"].send(2, trade(6, 25, "C"))
	feeds["b"].send(2, trade(7, 24, "B"))
	check("@partitions/day_key=2026-12-24/*", "1 2 3 4 7")
	check("@sealed", "")

	feeds["b"].send(3, trade(8, 25, "B"))
	check("@sealed", "1 2 3 4 7")
	matches(t, "the boundary", mounts[0].Read("main/t/table.json"), `"open_from": "2026-12-25"`)
}

// replay sends the trades from 1 to last, until the feed's command ends. Those after slowAfter go slowly.
func (f *feed) replay(last, slowAfter int) {
	defer f.in.Close()
	for id := 1; id <= last; id++ {
		if _, err := io.WriteString(f.in, trade(id, 24, fmt.Sprint("S", id%3))); err != nil {
			return
		}
		if id%100 == 0 && id > slowAfter {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func TestAReplayedFeedAddsEachRowOnce(t *testing.T) {
	const rows, rounds = 30_000, 6
	m := machine(t)
	duck := rig.NewDuck(t)
	flags := []string{"--every", "150ms", "--keep-last", "3", "--grace", "0"}
	s := newStack(m, "a", flags...)

	other := newStack(m, "b")
	other.Apply(rig.AppendText("t", trade(0, 24, "S0")))
	other.Stop()
	untouched := contents(t, m.Path("b"))

	startRound := func(round int) *feed {
		f := startFeed(m, "a", "--producer", "exchange")
		go f.replay(rows, (round-1)*rows/rounds)
		return f
	}
	random := rand.New(rand.NewPCG(3, 4))
	for round := 1; round < rounds; round++ {
		f := startRound(round)
		f.Await("it had committed", func() bool { return strings.Count(f.Stdout(), "\n") > 5 || f.Ended() })
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)

		if round%2 == 0 {
			s.Kill()
			s.Writer = m.StartWriter("a", flags...)
		}
		f.Kill()
	}
	equal(t, "the exit code of the last replay", startRound(rounds).Wait().Code, 0)

	mount := m.Mount("a", "b", "--union")
	counts := duck.Text("SELECT count(*), count(DISTINCT id) FROM %s", mount.Parquet("main/t/data"))
	equal(t, "rows, and distinct rows", counts, fmt.Sprint(rows+1, ",", rows+1))
	equal(t, "the other root is as it was", maps.Equal(contents(t, m.Path("b")), untouched), true)
	m.Run("verify", "a", "--data")
}

func TestAFedPartitionStaysAtFewFiles(t *testing.T) {
	m := machine(t)
	newStack(m, "lake")
	f := startFeed(m, "lake", "--interval", "1ms")
	mount := m.Mount("lake")

	for id := 1; id <= 70; id++ {
		f.send(id, trade(id, 24, "A"))
		files := len(mount.List("main/t/data"))
		if files > 30 {
			t.Fatalf("after %d batches there are %d files", id, files)
		}
	}
	equal(t, "the rows", query(m, "lake", allIDs), series(1, 70))
}

func TestABatchIsTwoPutsAndASlowStorePushesBack(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	s := newStack(m, bucket.URL("lake"))
	var batch string
	for id := range 100 {
		batch += trade(id, 24, fmt.Sprint("S", id))
	}

	var puts []int64
	options := &api.CaptureOptions{Table: "t", Interval: durationpb.New(time.Hour)}
	rig.Check(t, s.Capture(t.Context(), options, strings.NewReader(batch), func(*api.CaptureResponse) error {
		puts = append(puts, s.Requests().Puts)
		return nil
	}))
	equal(t, "PUTs for 100 partitions", puts[1]-puts[0], 2)

	bucket.Intercept(hold)
	f := startFeed(m, s.name)
	chunk := []byte(strings.Repeat(trade(1, 24, strings.Repeat("S", 1000)), 1000))
	defer s.Kill()

	for written := 0; ; written += len(chunk) {
		rig.Check(t, f.in.(*os.File).SetWriteDeadline(time.Now().Add(2*time.Second)))
		_, err := f.in.Write(chunk)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil || written > 256<<20 {
			t.Fatalf("it took %d bytes with the store stalled: %v", written, err)
		}
	}
	equal(t, "acknowledgements", f.Kill().Stdout, "")
}

func TestCaptureTakesArrow(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "id BIGINT, seen TIMESTAMPTZ, price DECIMAL(9,2), kind VARCHAR, tags VARCHAR[]")

	m.Exec("sh", "-c", `"$0" -c "$1" | rlfs capture lake t --format arrow`, needPython(m.T, "pyarrow"), `
import decimal, sys, pyarrow as pa
table = pa.table({"id": [2**62 + 1, None], "seen": pa.array([1500, None], pa.timestamp("ms", "Asia/Tokyo")), "price": [decimal.Decimal("-1.25"), None],
                  "kind": pa.array(["a", None]).dictionary_encode(), "tags": [["x", None], None]})
with pa.ipc.new_stream(sys.stdout.buffer, table.schema) as stream:
    stream.write_table(table, max_chunksize=1)`)
	equal(t, "the rows", query(m, "lake", "FROM t ORDER BY id"), "4611686018427387905,1970-01-01 00:00:01.5+00,-1.25,a,\"[x, NULL]\"\n,,,,")
}
