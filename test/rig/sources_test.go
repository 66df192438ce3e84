package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestATestThatRunsRlfsDependsOnItsSources(t *testing.T) {
	if os.Getenv("RIG_INNER") != "" {
		NewMachine(t, "rlfs")
		return
	}

	record := filepath.Join(t.TempDir(), "opened") // the very record by which go test judges its cache
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.testlogfile="+record)
	inner.Env = append(os.Environ(), "RIG_INNER=1")
	Check(t, inner.Run())

	opened, err := os.ReadFile(record)
	Check(t, err)
	for _, folder := range []string{"cmd/rlfs", "fsnode/internal/kernel"} {
		if !strings.Contains(string(opened), "open "+filepath.Join(Checkout(), folder)+"\n") {
			t.Errorf("a change in %s would leave a cached pass standing", folder)
		}
	}
}
