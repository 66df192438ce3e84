package simulation

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var breakGuards = flag.Bool("break-guards", false, "see that the simulation fails without each guard, which rebuilds it for each")

// TestNoticesBrokenGuards shows that the simulation can fail.
func TestNoticesBrokenGuards(t *testing.T) {
	if !*breakGuards {
		t.Skip("it needs -break-guards")
	}
	for _, guard := range []struct{ name, file, intact, broken string }{
		{"the fence", "../../../internal/storage/store/store.go", "s.put(key, section(data), true)", `s.put(key, section(data), (key + "    ")[:4] != "log/" || len(data) < 110)`},
		{"the nonce check", "../../../internal/storage/lsm/slot.go", "bytes.Equal(found.Nonce, ours.Nonce)", "ours.Opened == nil"},
		{"reading a collision back", "../../../internal/storage/lsm/slot.go", "err != nil || bytes.Equal(found.Nonce, ours.Nonce)", "err != nil"},
		{"gc's guard for uploads in progress", "../gc/gc.go", "made.before(floor)", "made.Epoch > 0"},
		{"gc's guard for fences", "../../../internal/storage/lsm/sweep.go", "!slices.Contains(s.view.fences, seq)", "!slices.Contains(s.view.fences, 0)"},
	} {
		t.Run(guard.name, func(t *testing.T) {
			file, _ := filepath.Abs(guard.file)
			source, err := os.ReadFile(file)
			if err != nil || bytes.Count(source, []byte(guard.intact)) != 1 {
				t.Fatalf("%s no longer has %s once: %v", file, guard.intact, err)
			}
			patched, overlay := filepath.Join(t.TempDir(), "patched.go"), filepath.Join(t.TempDir(), "overlay.json")
			err = errors.Join(os.WriteFile(patched, bytes.Replace(source, []byte(guard.intact), []byte(guard.broken), 1), 0o600),
				os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, file, patched), 0o600))
			if err != nil {
				t.Fatal(err)
			}
			output, _ := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-run", "^TestSimulation$", "-seeds", "5000").CombinedOutput()
			complaint := regexp.MustCompile(`seed \d+: .{0,100}`).Find(output)
			if t.Logf("%s", complaint); complaint == nil {
				t.Errorf("the simulation did not notice:\n%.2000s", output)
			}
		})
	}
}
