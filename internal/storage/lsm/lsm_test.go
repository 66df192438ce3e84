package lsm

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"maps"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	Sizes.TailSlots, Sizes.Absorbed, Sizes.Block, Sizes.SST, Sizes.InlinePairs = 4, 300, 100, 600, 400
	m.Run()
}

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newRoot(t failer, backend store.Backend) *store.Store {
	location, _ := store.Parse("s3://memory/lake")
	objects := store.New(location, backend)
	check(t, Create(t.Context(), objects))
	return objects
}

func newCaches(t failer) *Caches {
	bytes, err := blockcache.New(blockcache.Options{})
	check(t, err)
	t.Cleanup(bytes.Close)
	return NewCaches(bytes, 1<<20)
}

func openReader(t failer, objects *store.Store) *Reader {
	t.Helper()
	reader, err := OpenReader(t.Context(), objects, newCaches(t))
	check(t, err)
	return reader
}

func takeOver(t failer, objects *store.Store) *Writer {
	t.Helper()
	w, err := openReader(t, objects).Acquire(t.Context(), &records.WriterInfo{Host: "here"}, quiet)
	check(t, err)
	t.Cleanup(w.Abandon)
	return w
}

func put(w *Writer, keys ...string) error {
	batch, release := w.Begin()
	defer release()
	for _, key := range keys {
		batch.Put(key, []byte(key))
	}
	return w.Commit(batch)
}

func collect(t failer, w *Writer) {
	check(t, w.Garbage(t.Context(), time.Now(), func(info store.Info) error { return w.View().store.Delete(t.Context(), info.Key) }))
}

func scan(ctx context.Context, view *View, from, end string) (map[string]string, error) {
	pairs, it := map[string]string{}, view.Scan(ctx, from, end)
	for last := ""; it.Next(); last = it.Key() {
		if it.Key() <= last {
			return nil, fmt.Errorf("%q comes after %q", it.Key(), last)
		}
		pairs[it.Key()] = string(it.Value())
	}
	return pairs, it.Err()
}

func TestAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx, objects := t.Context(), newRoot(t, &storetest.Memory{})
		w, reader, model := takeOver(t, objects), openReader(t, objects), map[string]string{}
		keys := rapid.StringMatching(`[a-f][a-f]?`)
		commit := func(t *rapid.T) {
			batch, release := w.Begin()
			defer release()
			for _, key := range rapid.SliceOfN(keys, 0, 30).Draw(t, "keys") {
				value := strings.Repeat(key, rapid.IntRange(-20, 40).Draw(t, "length")+20)
				switch _, exists := model[key]; {
				case len(value)%3 == 1:
					batch.Delete(key)
					delete(model, key)
					continue
				case exists || len(value)%3 == 2:
					batch.Put(key, []byte(value))
				default:
					batch.Insert(key, []byte(value))
				}
				model[key] = value
			}
			check(t, w.Commit(batch))
		}
		t.Repeat(map[string]func(*rapid.T){
			"commit": commit, "commit more": commit, "commit yet more": commit,
			"purge": func(t *rapid.T) { check(t, w.Purge(ctx)) },
			"gc":    func(t *rapid.T) { collect(t, w) },
			"restart": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "cleanly") {
					check(t, w.Close(ctx))
				}
				w = takeOver(t, objects)
			},
			"read": func(t *rapid.T) {
				from, end := keys.Draw(t, "from"), keys.Draw(t, "end")
				want := maps.Clone(model)
				maps.DeleteFunc(want, func(key, _ string) bool { return key < from || key >= end })
				view, err := reader.Sync(ctx)
				check(t, err)
				got, err := scan(ctx, view, from, end)
				if errors.Is(err, ErrStale) {
					view, err = reader.Reload(ctx, view, err)
					check(t, err)
					got, err = scan(ctx, view, from, end)
				}
				if check(t, err); !maps.Equal(got, want) {
					t.Fatalf("a reader has %v, not %v", got, want)
				}
			},
			"": func(t *rapid.T) {
				got, err := scan(ctx, w.View(), "", lastKey)
				if check(t, err); !maps.Equal(got, model) {
					t.Fatalf("the writer has %v, not %v", got, model)
				}
			},
		})
	})
}

func TestADeposedWriterStaysFencedAfterGC(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	old := takeOver(t, objects)
	check(t, put(old, "a"))
	sleeper, current := openReader(t, objects), takeOver(t, objects)
	for range 20 {
		check(t, put(current, "b"))
		collect(t, current)
	}
	if err := put(old, "c"); !fault.Fenced.Is(err) {
		t.Errorf("the deposed writer's commit gave %v", err)
	}
	if _, err := sleeper.Acquire(t.Context(), &records.WriterInfo{}, quiet); !errors.Is(err, ErrLostRace) {
		t.Errorf("a takeover from a stale view gave %v", err)
	}
	view, err := sleeper.Sync(t.Context())
	check(t, err)
	if got, err := scan(t.Context(), view, "", lastKey); err != nil || fmt.Sprint(got) != "map[a:a b:b]" {
		t.Errorf("a reader who slept has %v: %v", got, err)
	}
}

func TestAFreedSlotOpensNoEpoch(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	current := takeOver(t, objects)
	sleeper := openReader(t, objects)
	for range 10 {
		check(t, put(current, "a"))
		collect(t, current)
	}
	if _, err := sleeper.Acquire(t.Context(), &records.WriterInfo{}, quiet); !errors.Is(err, ErrLostRace) {
		t.Errorf("a takeover in a freed slot gave %v", err)
	}
	check(t, put(current, "b"))
	if _, found, err := openReader(t, objects).View().Get(t.Context(), "b"); !found {
		t.Errorf("the stray entry hides a commit: %v", err)
	}
}

func TestShortLivedWritersKeepTheTailAndTheRunsFew(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	for i := range 200 {
		w := takeOver(t, objects)
		check(t, errors.Join(put(w, fmt.Sprintf("%x", random(20)), fmt.Sprint(i)), w.Close(t.Context())))
	}
	if view := openReader(t, objects).View(); len(view.layers) > 6 || view.tailWeight() > 2 {
		t.Errorf("there are %d layers, and a tail of weight %g", len(view.layers), view.tailWeight())
	}
}

func TestAWriterLetsGoOfWhatItHasFolded(t *testing.T) {
	w := takeOver(t, newRoot(t, &storetest.Memory{}))
	check(t, put(w, "a"))
	first := weak.Make(w.View().layers[0].mem)
	for range 3 {
		check(t, errors.Join(w.Purge(t.Context()), put(w, "b")))
	}
	if runtime.GC(); first.Value() != nil {
		t.Error("its first memtable is still in memory")
	}
	runtime.KeepAlive(w)
}

type overwriting struct{ storetest.Memory }

func (o *overwriting) Put(ctx context.Context, key string, body *io.SectionReader, _ bool) error {
	return o.Memory.Put(ctx, key, body, false)
}

func TestAStoreThatIgnoresPutIfAbsentIsRefused(t *testing.T) {
	_, err := openReader(t, newRoot(t, &overwriting{})).Acquire(t.Context(), &records.WriterInfo{}, quiet)
	if err == nil || !strings.Contains(err.Error(), "ignores put-if-absent") {
		t.Errorf("got %v", err)
	}
}

func TestALaterFormatIsRefusedByName(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	frame := appendFrame(nil, frameManifest, nil)
	frame[frameHeader-1], frame = 2, frame[:len(frame)-crc32.Size]
	check(t, objects.PutBytes(t.Context(), manifestName{}.key(), binary.BigEndian.AppendUint32(frame, crc32.Checksum(frame, castagnoli))))
	if _, err := OpenReader(t.Context(), objects, newCaches(t)); !errors.Is(err, VersionError{2}) || errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// The last slot is left in place: a log that has lost its end is a log that never had it.
func TestDamageIsAnErrorAndNeverAShorterHistory(t *testing.T) {
	ctx, objects := t.Context(), newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	for i := range 42 {
		check(t, put(w, fmt.Sprintf("%d %x", i, random(10))))
	}
	w.Abandon()
	noticed := 0
	for info, err := range objects.Walk(ctx, "", "") {
		check(t, err)
		intact, _ := objects.ReadAll(ctx, info.Key, maxFrame)
		flipped := bytes.Clone(intact)
		flipped[len(flipped)/2] ^= 4
		for _, damage := range [][]byte{flipped, intact[:len(intact)-1], {}, nil} {
			if damage != nil {
				check(t, objects.PutBytes(ctx, info.Key, damage))
			} else if info.Key != slotKey(w.View().seq) {
				check(t, objects.Delete(ctx, info.Key))
			}
			var pairs map[string]string
			reader, err := OpenReader(ctx, objects, newCaches(t))
			if err == nil {
				pairs, err = scan(ctx, reader.View(), "", lastKey)
			}
			if errors.Is(err, ErrDamaged) || errors.Is(err, ErrStale) {
				noticed++
			} else if len(pairs) != 42 {
				t.Errorf("with %d bytes in %s, there are %d keys: %v", len(damage), info.Key, len(pairs), err)
			}
		}
		check(t, objects.PutBytes(ctx, info.Key, intact))
	}
	if noticed < 8 {
		t.Errorf("only %d damages mattered", noticed)
	}
}
