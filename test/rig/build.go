package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Checkout is the top of the source tree that holds the working folder.
var Checkout = sync.OnceValue(func() string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/rlfs/rlfs").Output()
	if err != nil {
		panic("the rig must run inside a checkout of rlfs: " + err.Error())
	}
	return strings.TrimSpace(string(dir))
})

// Build compiles rlfs into a folder, with the race detector if this program has it.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "rlfs")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-race="+strconv.FormatBool(HasRaceDetector()), "-o", path, "./cmd/rlfs")
	build.Dir = Checkout()
	build.Stderr = os.Stderr
	return path, build.Run()
}

// HasRaceDetector reports whether this program was built with -race.
func HasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
