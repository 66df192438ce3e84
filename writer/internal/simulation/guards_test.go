//go:build guards

package simulation

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/guard"
)

func init() {
	flag.Func("without", "a guard to take out, so that the simulation should fail", func(name string) error {
		guard.Remove(guard.Name(name))
		return nil
	})
}

// complaint matches what world.fail prints, and the panic with which world.takeOver gives up. Any other crash,
// or a timeout, does not count as noticing.
var complaint = regexp.MustCompile(`(?:_test\.go:\d+|panic): (seed \d+: .{0,100})`)

// TestGuards shows that the simulation can fail: it passes with every guard, and fails without any one.
func TestGuards(t *testing.T) {
	simulate(t, 1, 30)

	for _, name := range guard.All() {
		t.Run(string(name), func(t *testing.T) {
			if !guard.WasReached(name) {
				t.Fatalf("the simulation ran no code that calls guard.IsRemoved for %q; put that call back beside the check", name)
			}

			// The run is meant to fail, so it needs a process of its own. It stops at the first seed that does.
			child := exec.CommandContext(t.Context(), os.Args[0],
				"-test.run=^TestSimulation$", "-test.timeout=3m", "-seeds=500", "-without="+string(name))
			output, err := child.CombinedOutput()
			found := complaint.FindSubmatch(output)
			if err == nil || found == nil {
				t.Fatalf("the simulation did not notice (%v):\n%.2000s", err, output)
			}
			t.Logf("%s", found[1])
		})
	}
}
