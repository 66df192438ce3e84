package store_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/rig"
	"github.com/rlfs/rlfs/internal/store"
)

// useEveryRequest makes each kind of request that a store has, but for an abort.
func useEveryRequest(t *testing.T, objects *store.Store) {
	t.Helper()
	checkLargeObject(t, objects)
	checkAbsence(t, objects)
}

func TestChecksumsGoToAnEndpointOnlyOnRequest(t *testing.T) {
	newFront := startMinIO(t)
	for name, test := range map[string]struct {
		url, variable string
		chunked       bool
	}{
		"endpoint=":        {url: "&endpoint=$"},
		"AWS_ENDPOINT_URL": {variable: "AWS_ENDPOINT_URL=$"},
		"by a setting":     {url: "&endpoint=$&request_checksum_calculation=when_supported", chunked: true},
		"by a variable":    {url: "&endpoint=$", variable: "AWS_REQUEST_CHECKSUM_CALCULATION=when_supported", chunked: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFront(t, overTLS)
			f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				chunked := strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked")
				if r.Method == http.MethodPut && chunked != test.chunked {
					t.Errorf("PUT %s has the headers %v", r.URL, r.Header)
				}
				return false
			})
			if variable, value, given := strings.Cut(test.variable, "="); given {
				t.Setenv(variable, strings.ReplaceAll(value, "$", f.URL))
			}

			useEveryRequest(t, open(t, "s3://bucket/"+name+"?use_path_style=true"+strings.ReplaceAll(test.url, "$", f.URL)))
		})
	}
}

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
