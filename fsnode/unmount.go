package fsnode

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// realPoint resolves the links on the way to a mount point without entering it, since it may be dead.
func realPoint(point string) (string, error) {
	absolute, err := filepath.Abs(point)
	if err != nil {
		return "", err
	}
	parent, err := store.RealPath(filepath.Dir(absolute))
	if absolute = filepath.Join(parent, filepath.Base(absolute)); err != nil || mountType(absolute) != "" {
		return absolute, err
	}
	if target, err := os.Readlink(absolute); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		if mountType(filepath.Clean(target)) != "" {
			return filepath.Clean(target), nil
		}
	}
	return store.RealPath(absolute)
}

// topMount is the topmost mount on a path, or zero.
func topMount(point string) (top mountinfo.Info) {
	mounts, _ := mountinfo.GetMounts(nil) // without /proc, the mount itself will tell
	for _, mount := range mounts {
		if mount.Mountpoint == point {
			top = *mount
		}
	}
	return top
}

func mountType(point string) string { return topMount(point).FSType }

// clearDead removes a mount whose process has died, and refuses a live one.
func clearDead(point string) error {
	for mountType(point) == kernel.TypeName {
		if !isDead(point) {
			return fmt.Errorf("%s is mounted already; unmount it first with: rlfs unmount %s", point, point)
		}
		if err := detach(point, true); err != nil {
			return err
		}
	}
	return nil
}

func isDead(point string) bool {
	err := unix.Statfs(point, &unix.Statfs_t{}) // which the kernel never answers from its cache
	return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED)
}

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
	// Reads ahead can keep a mount busy for a moment after their reader has gone.
	for tries := 0; ; tries++ {
		err := detach(point, lazy)
		if !errors.Is(err, syscall.EBUSY) {
			return err
		}
		if tries == 10 && !isDead(point) {
			return fmt.Errorf("%s is busy: a program has a file open there, or is in it (see: fuser -vm %[1]s); close that, or pass ‹lazy›", point)
		}
		lazy = tries == 10
		time.Sleep(50 * time.Millisecond)
	}
}

func detach(point string, lazy bool) error {
	flags, arguments := unix.UMOUNT_NOFOLLOW, []string{"-u"}
	if lazy {
		flags, arguments = flags|unix.MNT_DETACH, append(arguments, "-z")
	}
	err := unix.Unmount(point, flags)
	helper := fusermount()
	if errors.Is(err, syscall.EPERM) && helper != "" {
		err = runHelper(helper, append(arguments, "--", point))
	}
	if err != nil {
		return fmt.Errorf("unmount %s: %w", point, err)
	}
	return nil
}

// runHelper runs fusermount, which tells why it failed only in words: the path, and last the errno's text.
func runHelper(helper string, arguments []string) error {
	command := exec.Command(helper, arguments...)
	command.Env = append(os.Environ(), "LC_ALL=C")
	output, err := command.CombinedOutput()
	message := strings.TrimSpace(string(output))
	switch {
	case err == nil || message == "":
		return err
	case strings.HasSuffix(message, "esource busy"): // "Device or resource busy", or with musl "Resource busy"
		return syscall.EBUSY
	default:
		return errors.New(message)
	}
}

func fusermount() string {
	for _, name := range []string{"fusermount3", "fusermount", "/bin/fusermount3", "/bin/fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// explainMount finds out why a mount failed, since the kernel and fusermount say little.
func explainMount(point string, options Options, err error) error {
	device, deviceErr := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if deviceErr == nil {
		device.Close()
	}
	config, _ := os.ReadFile("/etc/fuse.conf")
	var fix string
	switch isRoot := os.Geteuid() == 0; {
	case errors.Is(deviceErr, fs.ErrNotExist), errors.Is(deviceErr, syscall.ENODEV):
		fix = "FUSE is missing (/dev/fuse); run modprobe fuse or, for a container, pass --device /dev/fuse --cap-add SYS_ADMIN"
		if engine.Available() == nil {
			fix += ". rlfs sql works without FUSE"
		}
	case deviceErr != nil:
		fix = "this user may not open /dev/fuse; have root run chmod 666 /dev/fuse, which is its usual mode"
	case isRoot:
		fix = "root may not mount here; a container needs --cap-add SYS_ADMIN, and no AppArmor profile that forbids mounts"
	case fusermount() == "":
		fix = "fusermount3 is missing, and only root can mount without it; install the fuse3 package"
	case options.AllowOther && !strings.Contains("\n"+string(config), "\nuser_allow_other"):
		fix = "‹allow_other› needs the line user_allow_other in /etc/fuse.conf"
	case unix.Access(point, unix.W_OK) != nil:
		fix = "this user may not write to the mount point; choose a folder of your own"
	default:
		return fmt.Errorf("mount %s: %w", point, err)
	}
	return fmt.Errorf("mount %s: %s", point, fix)
}
