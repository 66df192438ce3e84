package fsnode

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
)

// Unmount unmounts an rlfs mount, live or dead. With lazy it does so even if the mount is in use, and
// files that are open stay readable until they are closed.
func Unmount(point string, lazy bool) error {
	point, err := realPoint(point)
	if err != nil {
		return err
	}
	if mountType(point) != kernel.TypeName {
		return fmt.Errorf("%s is not an rlfs mount; those are listed by: findmnt -t %s", point, kernel.TypeName)
	}

	err = detachWhenIdle(point, lazy)
	if !errors.Is(err, syscall.EBUSY) {
		return err
	}
	if isDead(point) { // whoever is still in it can read nothing anyway
		return detach(point, true)
	}
	return fmt.Errorf("%s is busy: a program has a file open there, or is in it (see: fuser -vm %[1]s); close that, or pass ‹lazy›", point)
}

// detachWhenIdle tries for half a second. Reads ahead can keep a mount busy for a moment after their reader has gone.
func detachWhenIdle(point string, lazy bool) error {
	for range 10 {
		err := detach(point, lazy)
		if !errors.Is(err, syscall.EBUSY) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return detach(point, lazy)
}

// detach unmounts with the system call or, for a user who may not make that, with fusermount.
func detach(point string, lazy bool) error {
	flags := unix.UMOUNT_NOFOLLOW
	if lazy {
		flags |= unix.MNT_DETACH
	}

	err := unix.Unmount(point, flags)
	if errors.Is(err, syscall.EPERM) && fusermount() != "" {
		err = runFusermount(point, lazy)
	}
	if err != nil {
		return fmt.Errorf("unmount %s: %w", point, err)
	}
	return nil
}

func runFusermount(point string, lazy bool) error {
	arguments := []string{"-u"}
	if lazy {
		arguments = append(arguments, "-z")
	}
	command := exec.Command(fusermount(), append(arguments, "--", point)...)
	command.Env = append(os.Environ(), "LC_ALL=C")

	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}

	// It tells why it failed only in words: the path, and last the errno's text.
	message := strings.TrimSpace(string(output))
	switch {
	case message == "":
		return err
	case strings.HasSuffix(strings.ToLower(message), "resource busy"): // "Device or resource busy", or with musl "Resource busy"
		return syscall.EBUSY
	default:
		return errors.New(message)
	}
}

// fusermount returns the program's path, or "" if it is not installed.
func fusermount() string {
	for _, name := range []string{"fusermount3", "fusermount", "/bin/fusermount3", "/bin/fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
