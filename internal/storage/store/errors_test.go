package store_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func TestPassingFaultsAreRetried(t *testing.T) {
	bucket := rig.FakeS3(t)
	objects := open(t, bucket.URL("lake"))
	for name, fault := range map[string]func(http.ResponseWriter) bool{
		"503":        func(w http.ResponseWriter) bool { return rig.Refuse(w, 503, "SlowDown") },
		"409":        func(w http.ResponseWriter) bool { return rig.Refuse(w, 409, "ConditionalRequestConflict") },
		"no answer":  func(http.ResponseWriter) bool { panic(http.ErrAbortHandler) },
		"a time-out": func(w http.ResponseWriter) bool { return rig.Refuse(w, 400, "RequestTimeout") },
	} {
		var requests atomic.Int64
		bucket.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			isThird := requests.Add(1)%3 == 0
			if isThird {
				return false
			}
			return fault(w)
		})
		rig.Check(t, objects.PutBytes(t.Context(), name, []byte(name)))
		holds(t, objects, name, name)

		requests.Store(0)
		err := objects.Create(t.Context(), "once", nil)
		if !store.MayHaveLanded(err) || requests.Load() != 1 {
			t.Errorf("%s: a put-if-absent is its caller's to retry, but it gave %v after %d requests", name, err, requests.Load())
		}
	}
}

// "Not found" would read as the end of the log.
func TestARefusalIsNeverAMissingObject(t *testing.T) {
	bucket := rig.FakeS3(t)
	bucket.Intercept(refuse(403, "AccessDenied"))
	addresses := map[error]string{
		store.ErrDenied:      strings.TrimPrefix(bucket.Endpoint, "http://"),
		store.ErrUnavailable: rig.FreeAddress(t),
	}
	urls := []string{
		"s3://bucket/a?use_path_style=true&endpoint=http://",
		"gs://bucket/a?anonymous=true&endpoint=http://",
		"azblob://bucket/a?protocol=http&localemu=true&domain=",
	}

	for want, address := range addresses {
		for _, url := range urls {
			objects := open(t, url+address)
			objects.Patience = 0

			_, err := objects.Stat(t.Context(), "log/1")
			is(t, err, want)
			_, err = objects.List(t.Context(), "log/", "", 1)
			is(t, err, want)
			is(t, objects.Delete(t.Context(), "log/1"), want)
			is(t, objects.Create(t.Context(), "log/1", []byte("a")), want)
		}
	}
}

func TestErrorsHoldNoSignature(t *testing.T) {
	t.Setenv("AZURE_STORAGE_KEY", "")
	t.Setenv("AZURE_STORAGE_SAS_TOKEN", "sv=1&sig=the-secret")
	objects := open(t, "azblob://bucket/a?protocol=http&localemu=true&domain="+rig.FreeAddress(t))
	objects.Patience = 0

	_, readErr := objects.Stat(t.Context(), "log/1")
	_, parseErr := store.Parse("s3://user:the-secret@bucket/a")
	for _, err := range []error{readErr, parseErr} {
		if err == nil || strings.Contains(err.Error(), "the-secret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestStoresThatCannotServeAreRefusedByName(t *testing.T) {
	redirect := refuse(301, "PermanentRedirect")
	listBackwards := func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, "<ListBucketResult>")
		for _, key := range []string{"b", "a"} {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>", key)
		}
		fmt.Fprint(w, "</ListBucketResult>")
		return true
	}

	bucket := rig.FakeS3(t)
	for want, answer := range map[string]interceptor{"?region=": redirect, "in order": listBackwards} {
		bucket.Intercept(answer)
		_, err := open(t, bucket.URL("")).List(t.Context(), "", "", 5)
		is(t, err, store.ErrRefused)
		says(t, err, want)
	}

	_, err := store.Open(t.Context(), parse(t, "s3://lake--usw2-az1--x-s3/a?endpoint="+bucket.Endpoint))
	says(t, err, "directory bucket")
}
