// Package rig runs the real rlfs binary, real mounts, DuckDB and object stores on loopback, for the
// tests and the benchmarks. Everything that it starts ends with the test.
package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// T is a test, or a benchmark's stand-in for one.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Skipf(format string, args ...any)
	Cleanup(func())
}

// Check ends the test on an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Unavailable skips a test for want of something, which under CI is a failure.
func Unavailable(t T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns the path of a program that the tests can do without.
func Tool(t T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, "%s is not on PATH; .ci/install installs it", name)
	}
	return path
}

// Shared returns the path of a file of outside test data.
func Shared(t T, path string) string {
	t.Helper()
	dir := os.Getenv("RLFS_SHARED")
	if dir == "" {
		t.Skipf("RLFS_SHARED is not set, so %s is not at hand", path)
	}

	path = filepath.Join(dir, path)
	_, err := os.Stat(path)
	Check(t, err)
	return path
}

// TempDir returns a folder whose path is short enough for a socket.
func TempDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "rig")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // a test may have left it unremovable

	dir, err = filepath.EvalSymlinks(dir)
	Check(t, err)
	return dir
}

// Eventually waits for something to become true. Its patience is no measure of speed.
func Eventually(t T, what string, holds func() bool) {
	t.Helper()
	start := time.Now()
	pause := time.Millisecond
	for !holds() {
		if time.Since(start) > 90*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}

		time.Sleep(pause)
		pause = min(time.Millisecond+time.Since(start)/100, 50*time.Millisecond)
	}
}

// FreeAddress returns an address on loopback that nothing listens on.
func FreeAddress(t T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
