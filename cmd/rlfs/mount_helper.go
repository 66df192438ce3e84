package main

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/fault"
)

// mountHelper is the name under which mount(8) runs this program for the type rlfs.
const mountHelper = "mount.rlfs"

// genericOptions are for mount(8) and systemd, or say what holds of every rlfs mount anyway.
var genericOptions = []string{
	"defaults", "ro", "rw", "auto", "noauto", "_netdev", "nofail", "user", "users", "nouser", "owner", "group", "comment",
	"dev", "nodev", "suid", "nosuid", "exec", "noexec", "atime", "noatime", "relatime", "nodiratime", "async",
}

// mountHelperArguments turns "ROOT MNT [-sfnv] [-o OPTIONS]" into the arguments of rlfs mount.
func mountHelperArguments(arguments []string) ([]string, error) {
	flags := pflag.NewFlagSet(mountHelper, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options, fake := flags.StringSliceP("options", "o", nil, ""), flags.BoolP("fake", "f", false, "")
	for _, ignored := range []string{"s", "n", "v"} {
		flags.BoolP(ignored, ignored, false, "")
	}
	if err := flags.Parse(arguments); err != nil || flags.NArg() != 2 || *fake {
		return nil, fault.Usage.Errorf("usage: mount -t rlfs ROOT MNT [-o OPTION,...], where an option is a flag of rlfs mount, such as cache-size=50GiB")
	}
	translated, operands := []string{"mount", "--daemon"}, flags.Args()
	for _, option := range *options {
		name, value, hasValue := strings.Cut(option, "=")
		if slices.Contains(genericOptions, name) || strings.HasPrefix(strings.ToLower(name), "x-") {
			continue
		}
		if name = strings.ReplaceAll(name, "_", "-"); name == "roots-file" && operands[0] == "none" {
			operands = operands[1:]
		}
		if hasValue {
			name += "=" + value
		}
		translated = append(translated, "--"+name)
	}
	return slices.Concat(translated, []string{"--"}, operands), nil
}
