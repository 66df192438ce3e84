package fsnode

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// problem is an error that a caller saw only as an errno.
type problem struct {
	Time    time.Time `json:"time"`
	Path    string    `json:"path"`
	Message string    `json:"message"`
}

// errNoEntry is a name that is not there, about which there is no more to say.
var errNoEntry = fault.NotFound.Errorf("no such file or directory")

// noteworthy marks an error that goes on record even if it is an ENOENT: that of a name which the
// caller had to spell out, since no listing has it, or none that is short.
type noteworthy struct{ error }

func (e noteworthy) Unwrap() error { return e.error }

// noted marks an error, if there is one, as noteworthy.
func noted(err error) error {
	if err == nil {
		return nil
	}
	return noteworthy{err}
}

// mistyped is a noteworthy ENOENT.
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

// errno is the one place where errors become errnos. Only the catalog's own word that a thing is not
// there gives ENOENT, so an outage never looks like a missing file.
func (t *tree) errno(path string, err error) syscall.Errno {
	switch kind := fault.KindOf(err); {
	case errors.Is(err, catalog.ErrGone), errors.Is(err, kernel.ErrChanged):
		t.record(slog.LevelInfo, path, err)
		return syscall.ESTALE
	case kind == fault.NotFound:
		if isNoteworthy(err) && !isProbe(path) {
			t.record(slog.LevelInfo, path, err)
		}
		return syscall.ENOENT
	case kind == fault.Invalid, kind == fault.Usage:
		t.record(slog.LevelError, path, err)
		return syscall.EINVAL
	default:
		t.record(slog.LevelError, path, err)
		return syscall.EIO
	}
}

func isNoteworthy(err error) bool {
	return errors.As(err, &noteworthy{}) || errors.Is(err, catalog.ErrExpired)
}

// isProbe reports whether a path is one that programs try on their own, and that would crowd out a real
// cause: .git or _metadata, say, or a pattern as it stands.
func isProbe(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.Contains(name, "*")
}

// record makes an error the last, and logs it unless that would flood the log.
func (t *tree) record(level slog.Level, path string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lastError.leavesRoomFor(err) {
		t.roots.Options.Logger.Log(context.Background(), level, "a request failed", "path", path, "error", err)
	}
	t.lastError = &problem{time.Now().UTC(), path, err.Error()}
}

func (p *problem) leavesRoomFor(next error) bool {
	if p == nil {
		return true
	}
	if p.Message == next.Error() {
		return time.Since(p.Time) > time.Minute
	}
	return time.Since(p.Time) > 100*time.Millisecond
}
