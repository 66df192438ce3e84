// Package e2e tests the real binary, on real mounts, as its users would.
package e2e

import (
	"log"
	"os"
	"strconv"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/test/rig"
)

// rlfs is the path of the binary under test.
var rlfs string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rlfs-e2e")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil { // some tests run the binary as another user
		log.Fatal(err)
	}

	rlfs, err = rig.Build(dir)
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// machine starts a test that runs beside others.
func machine(t *testing.T) *rig.Machine {
	t.Parallel()
	return rig.NewMachine(t, rlfs)
}

// onEachStore runs a test on a new lake in a local folder, and on one in S3.
func onEachStore(t *testing.T, test func(t *testing.T, m *rig.Machine, root string)) {
	t.Parallel()
	for _, store := range []string{"local", "s3"} {
		t.Run(store, func(t *testing.T) {
			m := machine(t)
			root := "lake"
			if store == "s3" {
				root = rig.FakeS3(t).URL("lakes/a")
			}
			m.Run("init", root)
			test(t, m, root)
		})
	}
}

// scale is a count that a variable can raise, for runs that are longer than CI's.
func scale(variable string, usual int) int {
	count, err := strconv.Atoi(os.Getenv(variable))
	if err != nil {
		return usual
	}
	return count
}

// needRoot skips a test that must mount other file systems or be another user.
func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		rig.Unavailable(t, "it needs root")
	}
}
