package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// mountHelper is the name under which mount(8) runs this program for the type rlfs.
const mountHelper = "mount.rlfs"

// genericOptions are for mount(8) and systemd, or make no difference to a file system that is never written.
var genericOptions = []string{
	"defaults", "ro", "rw", "auto", "noauto", "_netdev", "nofail", "user", "users", "nouser", "owner", "group", "comment",
	"dev", "nodev", "suid", "nosuid", "exec", "noexec", "async", "sync", "dirsync", "mand", "nomand", "iversion", "noiversion", "silent", "loud",
	"atime", "noatime", "relatime", "norelatime", "diratime", "nodiratime", "strictatime", "nostrictatime", "lazytime", "nolazytime",
}

// mountCall is what mount(8) asks of its helper.
type mountCall struct {
	// root is empty if a roots file stands for it.
	root, point string
	// flags are those of rlfs mount.
	flags         []string
	fake, remount bool
}

// parseMountCall reads "ROOT MNT [-sfnv] [-o OPTIONS]".
func parseMountCall(arguments []string) (*mountCall, error) {
	flags := pflag.NewFlagSet(mountHelper, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options := flags.StringSliceP("options", "o", nil, "")
	fake := flags.BoolP("fake", "f", false, "")
	for _, ignored := range []string{"s", "n", "v"} {
		flags.BoolP(ignored, ignored, false, "")
	}

	err := flags.Parse(arguments)
	if err != nil || flags.NArg() != 2 {
		return nil, fault.Usage.Errorf("usage: mount -t rlfs ROOT MNT [-o OPTION,...], where an option is a flag of rlfs mount, such as cache-size=50GiB")
	}

	call := &mountCall{root: flags.Arg(0), point: flags.Arg(1), fake: *fake}
	for _, option := range *options {
		call.add(option)
	}
	return call, nil
}

// add takes one option of -o, such as cache_size=50GiB.
func (c *mountCall) add(option string) {
	name, value, hasValue := strings.Cut(option, "=")
	if slices.Contains(genericOptions, name) || strings.HasPrefix(strings.ToLower(name), "x-") {
		return
	}
	if name == "remount" {
		c.remount = true
		return
	}

	name = strings.ReplaceAll(name, "_", "-")
	if name == "roots-file" && c.root == "none" {
		c.root = ""
	}
	if hasValue {
		name += "=" + value
	}
	c.flags = append(c.flags, "--"+name)
}

// mountHelperArguments returns the arguments of the rlfs command that does what mount(8) asks, or nil if there is nothing to do.
func (a *app) mountHelperArguments(arguments []string) ([]string, error) {
	call, err := parseMountCall(arguments)
	if err != nil {
		return nil, err
	}

	switch {
	case call.fake:
		return nil, a.checkMountFlags(call.flags)
	case call.remount:
		return nil, remount(call)
	case fsnode.IsMounted(call.point, call.root): // mount -a cannot tell, since the kernel shows the root in another spelling
		return nil, nil
	}

	translated := slices.Concat([]string{"mount", "--daemon"}, call.flags, []string{"--"})
	if call.root != "" {
		translated = append(translated, call.root)
	}
	return append(translated, call.point), nil
}

func (a *app) checkMountFlags(flags []string) error {
	mount, _, err := a.rootCommand().Find([]string{"mount"})
	if err != nil {
		return err
	}
	if err := mount.ParseFlags(flags); err != nil {
		return fault.Usage.Errorf("%w; see: rlfs mount --help", err)
	}
	return nil
}

func remount(call *mountCall) error {
	if !fsnode.IsMounted(call.point, "") {
		return fmt.Errorf("%s has no running rlfs mount; mount it without remount", call.point)
	}
	if len(call.flags) > 0 {
		fmt.Fprintf(os.Stderr, "rlfs: %s keeps the settings that it was mounted with; to change them, unmount it and mount it again\n", call.point)
	}
	return nil
}
