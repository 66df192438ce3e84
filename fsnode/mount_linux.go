package fsnode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/tree"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// Mount is a mounted tree.
type Mount struct {
	point  string
	tree   *tree.Tree
	kernel *kernel.Mount
}

// Start mounts roots at a folder, which it makes if need be. The caller closes the roots after the mount has ended.
func Start(roots *snapshots.Roots, point string, options Options) (*Mount, error) {
	point, err := preparePoint(point, roots)
	if err != nil {
		return nil, err
	}

	source := "rlfs"
	if all := roots.All(); len(all) == 1 {
		source = deviceName(all[0].Location())
	}
	forTree := options.forTree()
	forTree.Base = vfs.Base(point)
	shown := tree.New(roots, forTree)
	mounted, err := kernel.Start(point, shown.Nodes, kernel.Options{
		Source:     source,
		AllowOther: options.AllowOther,
		Memory:     roots.Options.Memory / 8,
		Usage:      shown.Usage,
		Logger:     roots.Options.Logger,
	})
	if err != nil {
		return nil, explainMount(point, options, err)
	}
	return &Mount{point: point, tree: shown, kernel: mounted}, nil
}

// deviceName is what mount(8) shows for a root. A comma and a backslash mean something in a mount's options.
func deviceName(root store.Location) string {
	return strings.NewReplacer(",", "_", `\`, "_").Replace(root.String())
}

// Wait returns once the tree has been unmounted. If ctx ends first it unmounts the tree itself, even
// if that is busy: files that are still open then fail once the process has gone.
func (m *Mount) Wait(ctx context.Context) error {
	defer m.release()
	select {
	case <-m.kernel.Done:
		return nil
	case <-ctx.Done():
	}

	m.kernel.Abort()
	err := detach(m.point, false)
	if err != nil {
		err = detach(m.point, true)
	}
	select {
	case <-m.kernel.Done:
	case <-time.After(time.Second):
	}
	return err
}

// release ends the mount's own work, so that its caller can close the roots.
func (m *Mount) release() {
	m.kernel.Close()
	m.tree.Close()
}

// explainMount finds out why a mount failed, since the kernel and fusermount say little.
func explainMount(point string, options Options, err error) error {
	if advice := mountAdvice(point, options); advice != "" {
		return fmt.Errorf("mount %s: %s", point, advice)
	}
	return fmt.Errorf("mount %s: %w", point, err)
}

// mountAdvice is empty if nothing is seen to be amiss.
func mountAdvice(point string, options Options) string {
	deviceErr := tryDevice()
	switch {
	case errors.Is(deviceErr, fs.ErrNotExist), errors.Is(deviceErr, syscall.ENODEV):
		advice := "FUSE is missing (/dev/fuse); run modprobe fuse or, for a container, pass --device /dev/fuse --cap-add SYS_ADMIN"
		return advice + ". " + withoutFUSE()
	case deviceErr != nil:
		return "this user may not open /dev/fuse; have root run chmod 666 /dev/fuse, which is its usual mode"
	case os.Geteuid() == 0:
		return "root may not mount here; a container needs --cap-add SYS_ADMIN, and no AppArmor profile that forbids mounts"
	case fusermount() == "":
		return "fusermount3 is missing, and only root can mount without it; install the fuse3 package"
	case options.AllowOther && !usersMayAllowOthers():
		return "‹allow_other› needs the line user_allow_other in /etc/fuse.conf"
	case unix.Access(point, unix.W_OK) != nil:
		return "this user may not write to the mount point; choose a folder of your own"
	default:
		return ""
	}
}

func withoutFUSE() string {
	if engine.Available() != nil {
		return "rlfs ls, cat, cp and gateway work without FUSE"
	}
	return "rlfs ls, cat, cp, gateway and sql work without FUSE"
}

func tryDevice() error {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	device.Close()
	return nil
}

func usersMayAllowOthers() bool {
	config, _ := os.ReadFile("/etc/fuse.conf") // without the file, they may not
	for line := range strings.Lines(string(config)) {
		if strings.HasPrefix(line, "user_allow_other") {
			return true
		}
	}
	return false
}
