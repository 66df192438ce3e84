package lsm

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// ErrExists means that a location holds a lake already.
var ErrExists = errors.New("there is a lake here already")

// Explain adds the next step to an error from opening a root.
func Explain(err error) error {
	isLocal := store.IsLocalFailure(err) // a folder has no endpoint and no credentials
	switch {
	case errors.Is(err, ErrNoLake):
		return fault.NotFound.Errorf("%w; check the path, or make one with rlfs init (another system's lake can only be mounted, queried or imported)", err)
	case errors.Is(err, store.ErrNoRoot) && isLocal:
		return fault.NotFound.Errorf("%w; check the path, or make a lake there with rlfs init", err)
	case errors.Is(err, store.ErrDenied) && isLocal:
		return fmt.Errorf("%w; check that this user may list and read the folder, and for a writer also write to it", err)
	case errors.Is(err, store.ErrUnavailable) && isLocal:
		return fmt.Errorf("%w; check the disk that holds it, and the limit on open files", err)
	case errors.Is(err, store.ErrNoRoot):
		return fault.NotFound.Errorf("%w; check its name and the endpoint (rlfs init makes a folder, but not a bucket)", err)
	case errors.Is(err, store.ErrDenied):
		return fmt.Errorf("%w; check the credentials, and that they allow listing and reading, and for a writer also writing", err)
	case errors.Is(err, store.ErrUnavailable):
		return fmt.Errorf("%w; check the endpoint and the network", err)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("%w; rlfs verify lists the damage, and a backup repairs it", err)
	}
	return err
}

// Create makes an empty map at a location.
func Create(ctx context.Context, objects *store.Store) error {
	_, err := newestManifest(ctx, objects)
	if err == nil {
		return ErrExists
	}
	if !errors.Is(err, ErrNoLake) {
		return err
	}

	data, err := marshalFrame(frameManifest, &records.Manifest{LakeId: random(16), Nonce: random(16)})
	if err != nil {
		return err
	}
	// An empty map is as good when a rival made it, or a try of ours whose reply was lost.
	_, err = createPatiently(ctx, objects, manifestName{}.key(), data)
	return err
}

// createPatiently writes an object if its key is free, and reports whether it was. It retries through a
// short outage, so a key that it finds taken may have been taken by its own earlier try.
func createPatiently(ctx context.Context, objects *store.Store, key string, data []byte) (wasFree bool, err error) {
	const maxRetries = 8
	for tries := 0; ; tries++ {
		err := objects.Create(ctx, key, data)
		if err == nil {
			return true, nil
		}
		if errors.Is(err, store.ErrExists) {
			return false, nil
		}

		mayPass := errors.Is(err, store.ErrUnavailable) && tries < maxRetries
		if !mayPass || !store.Backoff(ctx, tries) {
			return false, err
		}
	}
}

func newestManifest(ctx context.Context, objects *store.Store) (manifestName, error) {
	const page = 4 // other programs leave files of their own in folders
	after := ""
	for {
		listed, err := objects.List(ctx, ManifestFolder, after, page)
		if err != nil {
			return manifestName{}, err
		}
		for _, info := range listed {
			if name, ok := parseManifestKey(info.Key); ok {
				return name, nil
			}
			after = info.Key
		}
		if len(listed) < page {
			return manifestName{}, whyNoManifest(ctx, objects)
		}
	}
}

// whyNoManifest tells a place that has no lake from a lake that has lost its manifests.
func whyNoManifest(ctx context.Context, objects *store.Store) error {
	noLake := fmt.Errorf("%s: %w", objects.Location, ErrNoLake)
	slots, err := listSlots(ctx, objects, 0, 1)
	if err != nil {
		return err
	}
	if len(slots) == 0 {
		return noLake
	}

	// The lake may have been made between the two listings.
	listed, err := objects.List(ctx, ManifestFolder, "", 1)
	if err != nil {
		return err
	}
	if len(listed) > 0 {
		return noLake
	}
	return damagedAt(objects.Location.Join(ManifestFolder), "there is a log but no manifest")
}

const noLimit = 0

// listSlots lists the log from a slot on, and stops after limit slots.
func listSlots(ctx context.Context, objects *store.Store, from uint64, limit int) ([]store.Info, error) {
	after := ""
	if from > 0 {
		after = slotKey(from - 1)
	}

	var slots []store.Info
	for info, err := range objects.Walk(ctx, LogFolder, after) {
		if err != nil {
			return nil, err
		}
		if _, ok := parseSlotKey(info.Key); !ok {
			continue
		}
		slots = append(slots, info)
		if len(slots) == limit {
			break
		}
	}
	return slots, nil
}

func readEntry(ctx context.Context, objects *store.Store, seq uint64) (*records.LogEntry, error) {
	entry := &records.LogEntry{}
	if err := readFrame(ctx, objects, slotKey(seq), frameEntry, entry); err != nil {
		return nil, err
	}
	return entry, nil
}

func readManifest(ctx context.Context, objects *store.Store, name manifestName) (*records.Manifest, error) {
	manifest := &records.Manifest{}
	if err := readFrame(ctx, objects, name.key(), frameManifest, manifest); err != nil {
		return nil, err
	}
	if manifest.Seq != name.seq {
		return nil, damagedAt(objects.Location.Join(name.key()), "it covers slot %d, not the one in its name", manifest.Seq)
	}
	return manifest, nil
}

// readFrame reads twice before it calls an object damaged, since the fault may have been on the way.
func readFrame(ctx context.Context, objects *store.Store, key string, kind frameKind, message proto.Message) error {
	var problem error
	for range 2 {
		data, err := objects.ReadAll(ctx, key, maxFrame)
		if err != nil {
			return err
		}
		problem = unmarshalFrame(kind, data, message)
		if problem == nil {
			return nil
		}
	}
	return fmt.Errorf("%s: %w", objects.Location.Join(key), problem)
}
