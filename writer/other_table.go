package writer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// refuseOtherTable keeps a new root out of a Delta or an Iceberg table's folder. It would hide the table from
// rlfs, and the table's own clean-up would delete the root's files.
func refuseOtherTable(ctx context.Context, objects *store.Store) error {
	kind, err := otherTableIn(ctx, objects)
	if err != nil || kind == "" {
		return lsm.Explain(err)
	}
	manifests, err := objects.List(ctx, lsm.ManifestFolder, "", 1)
	if err != nil || len(manifests) > 0 { // there is a root already
		return lsm.Explain(err)
	}
	return fault.Usage.Errorf("%s is %s table, and a root needs a folder of its own; to read the table, mount it, and to move it, run rlfs import NEW_ROOT %[1]s",
		objects.Location, kind)
}

// otherTableIn returns "" if it finds none. It passes over a listing that is refused, as it is where a policy names the root's own folders.
func otherTableIn(ctx context.Context, objects *store.Store) (kind string, err error) {
	log, err := objects.List(ctx, "_delta_log/", "", 1)
	if errors.Is(err, store.ErrUnavailable) {
		return "", err
	}
	if len(log) > 0 {
		return "a Delta", nil
	}

	const sample = 100
	metadata, _ := objects.List(ctx, "metadata/", "", sample)
	isIcebergs := func(file store.Info) bool {
		return strings.Contains(file.Key, ".metadata.json") || strings.HasSuffix(file.Key, "-m0.avro")
	}
	if slices.ContainsFunc(metadata, isIcebergs) {
		return "an Iceberg", nil
	}
	return "", nil
}
