// Package testlake makes real lakes for the tests of packages, with a writer in the test's own process.
package testlake

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer"
)

// Lake is a local root with its writer.
type Lake struct {
	*writer.Session
	Root string
	t    testing.TB
}

// New makes a lake that has only snapshot 0.
func New(t testing.TB) *Lake {
	t.Helper()
	home := rig.TempDir(t)
	t.Setenv("RLFS_RUNTIME_DIR", filepath.Join(home, "run"))
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	t.Setenv("HOME", home)

	root := filepath.Join(home, "lake")
	rig.Check(t, writer.Init(t.Context(), root, "", "", writer.Options{}))
	session, err := writer.Connect(t.Context(), root, writer.ConnectOptions{})
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, session.Close(context.Background())) })
	return &Lake{Session: session, Root: root, t: t}
}

// Try commits mutations, each in the JSON that rlfs apply takes.
func (l *Lake) Try(mutations ...string) (*api.CommitResponse, error) {
	l.t.Helper()
	return l.Commit(l.t.Context(), rig.Request(l.t, mutations...))
}

// Apply is Try for mutations that must succeed. It returns the snapshot.
func (l *Lake) Apply(mutations ...string) int64 {
	l.t.Helper()
	return l.ApplyOn("", mutations...)
}

// ApplyOn is Apply on a branch.
func (l *Lake) ApplyOn(branch string, mutations ...string) int64 {
	l.t.Helper()
	request := rig.Request(l.t, mutations...)
	request.Branch = branch
	response, err := l.Commit(l.t.Context(), request)
	rig.Check(l.t, err)
	return response.Snapshot
}

// Open opens roots for reading, until the test ends.
func Open(t testing.TB, options snapshots.Options, specs ...string) *snapshots.Roots {
	t.Helper()
	roots, err := snapshots.Open(t.Context(), specs, options)
	rig.Check(t, err)
	t.Cleanup(func() { roots.Close() })
	return roots
}
