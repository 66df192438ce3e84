package lsm

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// There are few keys, so that changes often meet.
var anyKey = rapid.StringMatching(`[a-f][a-f]?`)

// machine does the same to a root and to a plain map.
type machine struct {
	objects *store.Store
	writer  *Writer
	reader  *Reader
	model   map[string]string
}

func TestAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := newRoot(t, &storetest.Memory{})
		m := &machine{objects: objects, writer: takeOver(t, objects), reader: openReader(t, objects), model: map[string]string{}}
		t.Repeat(map[string]func(*rapid.T){
			"commit":          m.commit,
			"commit more":     m.commit,
			"commit yet more": m.commit,
			"purge":           func(t *rapid.T) { check(t, m.writer.Purge(t.Context())) },
			"gc":              func(t *rapid.T) { collect(t, m.writer) },
			"restart":         m.restart,
			"read":            m.read,
			"":                m.compare, // after every step
		})
	})
}

func (m *machine) commit(t *rapid.T) {
	batch, release := m.writer.Begin()
	defer release()

	for _, key := range rapid.SliceOfN(anyKey, 0, 30).Draw(t, "keys") {
		action := rapid.SampledFrom([]string{"put", "insert", "delete"}).Draw(t, "action")
		if action == "delete" {
			batch.Delete(key)
			delete(m.model, key)
			continue
		}

		value := strings.Repeat(key, rapid.IntRange(0, 60).Draw(t, "length"))
		if _, exists := m.model[key]; action == "insert" && !exists {
			batch.Insert(key, []byte(value))
		} else {
			batch.Put(key, []byte(value))
		}
		m.model[key] = value
	}
	check(t, m.writer.Commit(batch))
}

func (m *machine) restart(t *rapid.T) {
	if rapid.Bool().Draw(t, "cleanly") {
		check(t, m.writer.Close(t.Context()))
	}
	m.writer = takeOver(t, m.objects)
}

func (m *machine) read(t *rapid.T) {
	ctx := t.Context()
	from := anyKey.Draw(t, "from")
	end := anyKey.Draw(t, "end")
	want := maps.Clone(m.model)
	maps.DeleteFunc(want, func(key, _ string) bool { return key < from || key >= end })

	view, err := m.reader.Sync(ctx)
	check(t, err)
	got, err := scan(ctx, view, from, end)
	if errors.Is(err, ErrStale) {
		view, err = m.reader.Reload(ctx, view, err)
		check(t, err)
		got, err = scan(ctx, view, from, end)
	}
	check(t, err)
	if !maps.Equal(got, want) {
		t.Fatalf("a reader has %v, not %v", got, want)
	}
}

func (m *machine) compare(t *rapid.T) {
	got, err := scan(t.Context(), m.writer.View(), "", lastKey)
	check(t, err)
	if !maps.Equal(got, m.model) {
		t.Fatalf("the writer has %v, not %v", got, m.model)
	}

	key := anyKey.Draw(t, "key")
	value, found, err := m.writer.View().Get(t.Context(), key)
	check(t, err)
	if want, exists := m.model[key]; found != exists || string(value) != want {
		t.Fatalf("Get(%q) gives %q and %t, not %q and %t", key, value, found, want, exists)
	}
}
