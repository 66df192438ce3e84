package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// Machine is a folder to work in, with its own home, cache and sockets, as if nothing else ran rlfs.
type Machine struct {
	T      T
	Dir    string
	Binary string
	Env    []string
	mounts atomic.Int64
}

// The credentials of the S3 servers that the rig starts.
const (
	AccessKey = "rig-access-key"
	SecretKey = "rig-secret-key-0123456789"
)

// NewMachine returns a machine that runs the given rlfs.
func NewMachine(t T, binary string) *Machine {
	m := &Machine{T: t, Dir: TempDir(t), Binary: binary}
	m.Env = Environment(m.Path(".home"), binary)
	Check(t, os.MkdirAll(m.Path(".home"), 0o777))
	return m
}

// Environment keeps a process away from the user's files and credentials, and from any network but loopback.
func Environment(home, binary string) []string {
	dependOnSources() // every test that runs rlfs comes by here
	return []string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"HOME=" + home,
		"TMPDIR=" + home,
		"RLFS_RUNTIME_DIR=" + home + "/run",
		"LANG=C.UTF-8",
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"AWS_REGION=us-east-1",
		"AWS_EC2_METADATA_DISABLED=true",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}
}

// Path joins parts under the machine's folder.
func (m *Machine) Path(parts ...string) string { return filepath.Join(m.Dir, filepath.Join(parts...)) }

// Write makes a file, and its folders, and returns its path.
func (m *Machine) Write(name, content string) string {
	m.T.Helper()
	Check(m.T, os.MkdirAll(filepath.Dir(m.Path(name)), 0o777))
	Check(m.T, os.WriteFile(m.Path(name), []byte(content), 0o666))
	return m.Path(name)
}

// Command prepares a program to run on the machine.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = m.Dir
	command.Env = slices.Clone(m.Env)
	return command
}

// Start starts rlfs.
func (m *Machine) Start(args ...string) *Process {
	m.T.Helper()
	return Start(m.T, m.Command(m.Binary, args...))
}

// Try runs rlfs, however that ends.
func (m *Machine) Try(args ...string) Result {
	m.T.Helper()
	return m.Start(args...).Wait()
}

// Run runs rlfs, which must succeed, and returns its output without the last newline.
func (m *Machine) Run(args ...string) string {
	m.T.Helper()
	return m.Exec(m.Binary, args...)
}

// Exec is Run for any program.
func (m *Machine) Exec(program string, args ...string) string {
	m.T.Helper()
	result := Start(m.T, m.Command(program, args...)).Wait()
	if result.Code != 0 {
		m.T.Fatalf("%s %q exited %d: %s%s", filepath.Base(program), args, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Refused runs rlfs, which must exit with a code and a message that matches a pattern.
func (m *Machine) Refused(code int, pattern string, args ...string) {
	m.T.Helper()
	result := m.Try(args...)
	if result.Code != code || !regexp.MustCompile(pattern).MatchString(result.Stderr) {
		m.T.Errorf("rlfs %.200q exited %d with %.600q; want %d with %q", args, result.Code, result.Stderr, code, pattern)
	}
}
