package main

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestCallsOfMountBecomeCommands(t *testing.T) {
	t.Chdir(t.TempDir())

	for call, want := range map[string]string{
		"lake mnt": "mount --daemon -- lake mnt",
		"lake mnt -snv -o ro,_netdev,X-systemd.automount,allow_other,cache_dir=/a_b": "mount --daemon --allow-other --cache-dir=/a_b -- lake mnt",
		"none mnt -o roots_file=roots": "mount --daemon --roots-file=roots -- mnt",
		"lake mnt -o roots_file=roots": "mount --daemon --roots-file=roots -- lake mnt",
		"none mnt":                     "mount --daemon -- none mnt",
		"lake mnt -f -o union":         "",
	} {
		arguments, err := (&app{}).mountHelperArguments(strings.Fields(call))
		rig.Check(t, err)
		expectText(t, call, strings.Join(arguments, " "), want)
	}
}

func TestBadCallsOfMount(t *testing.T) {
	for call, want := range map[string]string{
		"lake":                "usage: mount -t rlfs",
		"lake mnt -z":         "usage: mount -t rlfs",
		"lake mnt -f -o typo": "unknown flag: --typo",
	} {
		_, err := (&app{}).mountHelperArguments(strings.Fields(call))
		expectUsageError(t, call, err, want)
	}
}
