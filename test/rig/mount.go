package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/blockcache"
)

// NeedFUSE skips a test where nothing can be mounted.
func NeedFUSE(t T) {
	t.Helper()
	if err := checkFUSE(); err != nil {
		Unavailable(t, "FUSE is not available: %v", err)
	}
}

func checkFUSE() error {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	device.Close()

	if os.Geteuid() == 0 { // root mounts without a helper
		return nil
	}
	_, err = exec.LookPath("fusermount3")
	return err
}

// Mount is a running rlfs mount.
type Mount struct {
	*Process
	Dir string
}

// Mount mounts roots, with any flags, on a new folder.
func (m *Machine) Mount(args ...string) *Mount {
	m.T.Helper()
	return m.MountAt(m.Path(fmt.Sprint("mnt", m.mounts.Add(1))), args...)
}

// MountAt returns once the tree answers.
func (m *Machine) MountAt(dir string, args ...string) *Mount {
	m.T.Helper()
	NeedFUSE(m.T)
	m.T.Cleanup(func() { UnmountUnder(dir) })

	process := m.Start(slices.Concat([]string{"mount"}, args, []string{dir})...)
	mount := &Mount{Process: process, Dir: dir}
	mount.Await("it had mounted", func() bool { return strings.Contains(mount.Stderr(), "the tree is mounted") })
	return mount
}

// UnmountUnder unmounts whatever is left at, or under, a folder.
func UnmountUnder(dir string) {
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(dir))
	for _, mount := range slices.Backward(mounts) {
		if err := unix.Unmount(mount.Mountpoint, unix.MNT_DETACH); err != nil {
			_ = exec.Command("fusermount3", "-uz", mount.Mountpoint).Run() // it may have gone meanwhile
		}
	}
}

// Path joins parts under the mount point.
func (m *Mount) Path(parts ...any) string {
	path := m.Dir
	for _, part := range parts {
		path = filepath.Join(path, fmt.Sprint(part))
	}
	return path
}

// Parquet is SQL for the files in a folder.
func (m *Mount) Parquet(parts ...any) string { return Parquet(m.Path(parts...) + "/*.parquet") }

// List returns the names in a folder.
func (m *Mount) List(parts ...any) (names []string) {
	m.t.Helper()
	entries, err := os.ReadDir(m.Path(parts...))
	m.check(err)

	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Read returns a file's content.
func (m *Mount) Read(parts ...any) string {
	m.t.Helper()
	content, err := os.ReadFile(m.Path(parts...))
	m.check(err)
	return string(content)
}

func (m *Mount) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatalf("%v\n%s", err, m.Stderr())
	}
}

// Status is the part of @status.json that tests look at.
type Status struct {
	Head      any
	LastError struct{ Message string } `json:"last_error"`
	Cache     blockcache.Counts
	Replicas  struct{ Hit, Reattach, Rebuild, Syncs, Reindexes, Attached int }
	Roots     map[string]RootStatus
}

// RootStatus is one root's part of a Status.
type RootStatus struct {
	Error string
	Link  struct {
		Latency   float64 `json:"latency_seconds"`
		Bandwidth int64   `json:"bytes_per_second"`
	}
	Tables map[string]blockcache.Traffic
}

// Status reads @status.json.
func (m *Mount) Status() (status Status) {
	m.t.Helper()
	Check(m.t, json.Unmarshal([]byte(m.Read("@status.json")), &status))
	return status
}
