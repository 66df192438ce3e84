package presence

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/records"
)

func TestAWriterHasExitedOnlyIfThisMachineShowsIt(t *testing.T) {
	if machine() == "" {
		t.Skip("/proc does not tell which machine this is")
	}

	for _, c := range []struct {
		name         string
		change       func(*records.WriterInfo)
		here, exited bool
	}{
		{name: "this process", change: func(*records.WriterInfo) {}, here: true},
		{name: "no process has its id", change: func(w *records.WriterInfo) { w.Pid = math.MaxInt32 }, here: true, exited: true},
		{name: "a later process has its id", change: func(w *records.WriterInfo) { w.StartTicks-- }, here: true, exited: true},
		{name: "another machine", change: func(w *records.WriterInfo) { w.Machine, w.Pid = "another", math.MaxInt32 }},
		{name: "an unknown machine", change: func(w *records.WriterInfo) { w.Machine, w.Pid = "", math.MaxInt32 }},
	} {
		w := Self("", time.Now())
		c.change(w)
		if IsHere(w) != c.here || HasExited(w) != c.exited {
			t.Errorf("%s: here is %t, and exited %t", c.name, IsHere(w), HasExited(w))
		}
	}
}

func TestParseStartTicks(t *testing.T) {
	rest := strings.Repeat(" 0", 18) + " 4711 0 0\n"
	for stat, want := range map[string]uint64{
		"7 (rlfs) S" + rest:       4711,
		"7 (rlfs) T" + rest:       4711, // it has been stopped, and may go on
		"7 (a) Z (b c)) R" + rest: 4711,
		"7 (rlfs) Z" + rest:       0,
		"7 (rlfs) X" + rest:       0,
		"7 (rlfs) S 0 0":          0,
		"":                        0,
	} {
		if got := parseStartTicks([]byte(stat)); got != want {
			t.Errorf("%q: got %d, want %d", stat, got, want)
		}
	}
}
