package store_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/rig"
	"github.com/rlfs/rlfs/internal/store"
)

func TestADeleteIsOneRequest(t *testing.T) {
	bucket := rig.FakeS3(t)
	objects := open(t, bucket.URL("lake"))
	rig.Check(t, objects.PutBytes(t.Context(), "a", []byte("a")))
	bucket.Take()

	rig.Check(t, objects.Delete(t.Context(), "a"))
	if requests := bucket.Take(); len(requests) != 1 {
		t.Errorf("it made the requests %v", requests)
	}
}

func TestAStoreWithoutPutIfAbsentIsNotAnOutage(t *testing.T) {
	bucket := rig.FakeS3(t)
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" && rig.Refuse(w, http.StatusNotImplemented, "NotImplemented")
	})

	err := open(t, bucket.URL("lake")).Create(t.Context(), "a", []byte("a"))
	if !errors.Is(err, store.ErrRefused) || store.MayHaveLanded(err) || !strings.Contains(err.Error(), "lacks put-if-absent") {
		t.Errorf("got %v", err)
	}
}

func TestAnIgnoredRangeIsAnError(t *testing.T) {
	bucket := rig.FakeS3(t)
	objects := open(t, bucket.URL("lake"))
	rig.Check(t, objects.PutBytes(t.Context(), "a", []byte("0123456789")))
	bucket.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Range")
		return false
	})

	_, err := objects.ReadInto(t.Context(), "a", 3, make([]byte, 2))
	is(t, err, store.ErrRefused)
}
