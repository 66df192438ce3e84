package tree

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
)

// errNoEntry is a name that is not there, about which there is no more to say.
var errNoEntry = fault.NotFound.Errorf("no such file or directory")

// noteworthy marks an error that goes on record even if it is only a missing name. It is for the names
// that a caller has to spell out, since no short listing has them.
type noteworthy struct{ error }

func (e noteworthy) Unwrap() error { return e.error }

func noted(err error) error { return noteworthy{error: err} }

// mistyped is a missing name that is noteworthy.
func mistyped(format string, args ...any) error {
	return noted(fault.NotFound.Errorf(format, args...))
}

// noSuchChild is the error for a name that is none of a folder's fixed ones.
func noSuchChild(children []child, name string) error {
	if !strings.HasPrefix(name, "@") {
		return errNoEntry
	}
	var special []string
	for _, c := range children {
		if strings.HasPrefix(c.name, "@") {
			special = append(special, c.name)
		}
	}
	return mistyped("there is no %s here; there are %s", name, strings.Join(special, ", "))
}

// classify is the one place that decides what callers are told of an error. Only the catalog's own word
// that a thing is not there makes it missing, so an outage never looks like a missing file.
func classify(err error) vfs.Failure {
	if errors.Is(err, catalog.ErrGone) {
		return vfs.Stale
	}
	switch fault.KindOf(err) {
	case fault.NotFound:
		return vfs.Missing
	case fault.Invalid, fault.Usage:
		return vfs.Invalid
	default:
		return vfs.Broken
	}
}

// problem is an error on record. Through a mount, the caller saw only an errno.
type problem struct {
	Time    time.Time `json:"time"`
	Path    string    `json:"path"`
	Message string    `json:"message"`
}

// record makes an error the last one, and logs it unless that would flood the log. It passes over most missing names.
func (t *Tree) record(path string, failure vfs.Failure, err error) {
	if failure == vfs.Missing && !isWorthRecording(path, err) {
		return
	}
	level := slog.LevelError
	if failure == vfs.Missing || failure == vfs.Stale {
		level = slog.LevelInfo
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.options.Quiet && t.lastError.leavesRoomFor(err) {
		t.roots.Options.Logger.Log(context.Background(), level, "a request failed", "path", path, "error", err)
	}
	t.lastError = &problem{Time: time.Now().UTC(), Path: path, Message: err.Error()}
}

// isWorthRecording judges a missing name.
func isWorthRecording(path string, err error) bool {
	_, isNoted := errors.AsType[noteworthy](err)
	hasCause := isNoted || errors.Is(err, catalog.ErrExpired)
	return hasCause && !isProbe(path)
}

// isProbe reports whether a path is one that programs try on their own, and that would crowd out a real
// cause: .git or _metadata, say, or a glob pattern that has not been expanded.
func isProbe(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.Contains(name, "*")
}

// leavesRoomFor reports whether the next error comes long enough after this one, which may be nil, to be logged.
func (p *problem) leavesRoomFor(next error) bool {
	if p == nil {
		return true
	}
	if p.Message == next.Error() {
		return time.Since(p.Time) > time.Minute
	}
	return time.Since(p.Time) > 100*time.Millisecond
}
