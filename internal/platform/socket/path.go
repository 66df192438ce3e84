package socket

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rlfs/rlfs/internal/platform/private"
)

// RuntimePath returns a path, with the given ending, that is the same for every process of this user
// that asks about one thing. It ignores TMPDIR and XDG_RUNTIME_DIR, which cron and a shell set differently.
func RuntimePath(identity, ending string) (string, error) {
	dir := os.Getenv("RLFS_RUNTIME_DIR")
	if dir == "" {
		dir = fmt.Sprint("/tmp/rlfs-", os.Geteuid())
	}
	if err := private.MakeDir(dir); err != nil {
		return "", fmt.Errorf("%w; choose another folder for sockets with RLFS_RUNTIME_DIR", err)
	}

	sum := sha256.Sum256([]byte(identity))
	return filepath.Abs(filepath.Join(dir, fmt.Sprintf("%x%s", sum[:8], ending)))
}

// Answers reports whether something is listening on a Unix socket.
func Answers(ctx context.Context, path string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return errors.Is(err, syscall.EAGAIN) // a listener whose backlog is full
	}
	conn.Close()
	return true
}
