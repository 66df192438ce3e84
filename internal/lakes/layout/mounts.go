package layout

import (
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// mountType is what the kernel calls rlfs's mounts.
const mountType = "fuse.rlfs"

func ownMounts() []*mountinfo.Info {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter(mountType)) // without /proc, nothing is known of any
	return mounts
}

// mountsIn returns the keys, each with its slash, of rlfs's mount points under a folder.
func mountsIn(folder store.Location) map[string]bool {
	if !folder.IsLocal() {
		return nil
	}

	keys := map[string]bool{}
	for _, mount := range ownMounts() {
		key, isInside := folder.KeyOf(mount.Mountpoint)
		if isInside {
			keys[key+"/"] = true
		}
	}
	return keys
}

// CheckNotMounted refuses a place in one of rlfs's own mounts. There, a table's folder would pass for a schema,
// and the files come and go while they are listed.
func CheckNotMounted(place store.Location) error {
	if !place.IsLocal() {
		return nil
	}

	for _, mount := range ownMounts() {
		if strings.HasPrefix(place.String()+"/", mount.Mountpoint+"/") {
			return fault.Invalid.Errorf("%s lies in a mount of rlfs; give what is mounted there instead, which is %s", place, mount.Source)
		}
	}
	return nil
}
