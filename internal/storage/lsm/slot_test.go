package lsm

import (
	"context"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func verdict(rival *records.LogEntry, err error) string {
	switch {
	case fault.Unknown.Is(err):
		return "unknown"
	case err != nil:
		return "failed"
	case rival != nil:
		return "lost"
	}
	return "landed"
}

func TestWhatAPutToTheLogConcludes(t *testing.T) {
	type try = func(land func() error) error
	var (
		works     = func(land func() error) error { return land() }
		denied    = func(func() error) error { return store.ErrDenied }
		timesOut  = func(func() error) error { return store.ErrUnavailable }
		neverSent = func(func() error) error {
			return fmt.Errorf("%w: %w", store.ErrUnavailable, &net.OpError{Op: "dial", Err: net.ErrClosed})
		}
		replyLost = func(land func() error) error {
			_ = land()
			return store.ErrUnavailable
		}
		sentTwice = func(land func() error) error {
			_ = land()
			return land()
		}
	)

	for _, c := range []struct {
		name           string
		tries          []try // the last goes on for ever
		taken, opening bool
		want           string
		// persists is whether it keeps trying for as long as its caller lets it.
		persists bool
	}{
		{name: "a free slot", tries: []try{works}, want: "landed"},
		{name: "a taken slot", tries: []try{works}, taken: true, want: "lost"},
		{name: "a lost reply", tries: []try{replyLost, works}, want: "landed"},
		{name: "a proxy's repeat", tries: []try{sentTwice}, want: "landed"},
		{name: "a rival during an outage", tries: []try{timesOut, works}, taken: true, want: "lost"},
		{name: "a refusal", tries: []try{denied}, want: "failed"},
		{name: "a store that cannot be reached", tries: []try{neverSent}, want: "failed"},
		{name: "a store that never answers", tries: []try{timesOut}, want: "unknown", persists: true},
		{name: "a refusal after doubt", tries: []try{timesOut, denied}, want: "unknown", persists: true},
		{name: "an opening that is never answered", tries: []try{timesOut}, opening: true, want: "failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				backend := &meddler{}
				objects := newRoot(t, backend)
				if c.taken {
					plant(t, objects, slotKey(1), frameEntry, &records.LogEntry{Seq: 1, Nonce: []byte("theirs")})
				}
				count := 0
				backend.put = func(land func() error) error {
					count++
					return c.tries[min(count, len(c.tries))-1](land)
				}
				entry := &records.LogEntry{}
				if c.opening {
					entry.Opened = &records.WriterInfo{}
				}

				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
				defer cancel()
				rival, err := putEntry(ctx, &View{store: objects}, entry)
				if got := verdict(rival, err); got != c.want {
					t.Errorf("got %s (%v), want %s", got, err, c.want)
				}
				if persisted := ctx.Err() != nil; persisted != c.persists {
					t.Errorf("it gave up after %d tries, and its context had ended: %t", count, persisted)
				}
			})
		})
	}
}

// In each case, a retry in slot 5 finds an entry that is not ours.
func TestAStrayEntryMayHideOurOwn(t *testing.T) {
	lake := []byte("ours")
	for _, c := range []struct {
		name     string
		inDoubt  bool
		manifest *records.Manifest
		want     string
	}{
		{name: "the slot cannot have been freed", inDoubt: true, manifest: &records.Manifest{LakeId: lake, Seq: 4}, want: "lost"},
		{name: "it is a fence", inDoubt: true, manifest: &records.Manifest{LakeId: lake, Seq: 9, Fences: []uint64{5}}, want: "lost"},
		{name: "the fence came after ours", inDoubt: true, manifest: &records.Manifest{LakeId: lake, Seq: 9, Fences: []uint64{6}}, want: "landed"},
		{name: "no try of ours can have landed", manifest: &records.Manifest{LakeId: lake, Seq: 9, Fences: []uint64{6}}, want: "lost"},
		{name: "the lake was replaced", inDoubt: true, manifest: &records.Manifest{LakeId: []byte("another"), Seq: 9}, want: "lost"},
	} {
		objects := newStore(t, &storetest.Memory{})
		plant(t, objects, manifestName{seq: c.manifest.Seq}.key(), frameManifest, c.manifest)
		plant(t, objects, slotKey(5), frameEntry, &records.LogEntry{Seq: 5, Nonce: []byte("theirs")})

		ours := &records.LogEntry{Seq: 5, LakeId: lake, Nonce: []byte("ours")}
		rival, err := whoseSlot(t.Context(), objects, ours, c.inDoubt)
		if got := verdict(rival, err); got != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}
