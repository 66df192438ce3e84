package lsm

import (
	"errors"
	"testing"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func TestWhyThereIsNoManifest(t *testing.T) {
	for _, c := range []struct {
		name   string
		hasLog bool
		// failing is which listing is denied, counted from one.
		failing int
		want    error
	}{
		{name: "an empty place", want: ErrNoLake},
		{name: "a log alone", hasLog: true, want: ErrDamaged},
		{name: "the manifests cannot be listed", hasLog: true, failing: 1, want: store.ErrDenied},
		{name: "the log cannot be listed", hasLog: true, failing: 2, want: store.ErrDenied},
		{name: "the manifests cannot be listed again", hasLog: true, failing: 3, want: store.ErrDenied},
	} {
		backend := &meddler{}
		objects := newStore(t, backend)
		if c.hasLog {
			plant(t, objects, slotKey(1), frameEntry, &records.LogEntry{})
		}
		listings := 0
		backend.beforeList = func(string) error {
			listings++
			if listings == c.failing {
				return store.ErrDenied
			}
			return nil
		}

		// Create goes ahead on ErrNoLake, so no error may match that too.
		_, err := newestManifest(t.Context(), objects)
		if !errors.Is(err, c.want) || errors.Is(err, ErrNoLake) == c.hasLog {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
