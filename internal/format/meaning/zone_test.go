package meaning

import (
	"testing"
	"time"
	_ "time/tzdata" // the machine may have no zones
)

func TestJavasZones(t *testing.T) {
	winter := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{
		"Z":             "+00:00",
		"UTC":           "+00:00",
		"Europe/Berlin": "+01:00",
		"+05:30":        "+05:30",
		"GMT-8":         "-08:00",
		"UT-0330":       "-03:30",
		"":              "unknown",
		"Local":         "unknown",
		"Mars/Olympus":  "unknown",
	} {
		got := "unknown"
		if zone, isKnown := JavaZone(name); isKnown {
			got = winter.In(zone).Format("-07:00")
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}
