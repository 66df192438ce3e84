package store_test

import (
	"errors"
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
		bucket.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { return requests.Add(1)%3 != 0 && fault(w) })
		rig.Check(t, objects.PutBytes(t.Context(), name, []byte(name)))
		holds(t, objects, name, name)
		if err := objects.Create(t.Context(), "once", nil); !store.MayHaveLanded(err) || requests.Load() != 7 {
			t.Errorf("%s: a put-if-absent is its caller's to retry, but it gave %v after %d requests", name, err, requests.Load()-6)
		}
	}
}

// "Not found" would read as the end of the log.
func TestARefusalIsNeverAMissingObject(t *testing.T) {
	bucket := rig.FakeS3(t)
	bucket.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { return rig.Refuse(w, 403, "AccessDenied") })
	for want, address := range map[error]string{store.ErrDenied: strings.TrimPrefix(bucket.Endpoint, "http://"), store.ErrUnavailable: rig.FreeAddress(t)} {
		for _, url := range []string{"s3://bucket/a?use_path_style=true&endpoint=http://", "gs://bucket/a?anonymous=true&endpoint=http://", "azblob://bucket/a?protocol=http&localemu=true&domain="} {
			objects := open(t, url+address)
			objects.Patience = 0
			_, readErr := objects.Stat(t.Context(), "log/1")
			_, listErr := objects.List(t.Context(), "log/", "", 1)
			for _, err := range []error{readErr, listErr, objects.Delete(t.Context(), "log/1"), objects.Create(t.Context(), "log/1", []byte("a"))} {
				is(t, err, want)
			}
		}
	}
}

func TestErrorsHoldNoSignature(t *testing.T) {
	t.Setenv("AZURE_STORAGE_KEY", "")
	t.Setenv("AZURE_STORAGE_SAS_TOKEN", "sv=1&sig=the-secret")
	objects := open(t, "azblob://bucket/a?protocol=http&localemu=true&domain="+rig.FreeAddress(t))
	objects.Patience = 0
	if _, err := objects.Stat(t.Context(), "log/1"); err == nil || strings.Contains(err.Error(), "the-secret") {
		t.Errorf("got %v", err)
	}
	if _, err := store.Parse("s3://user:the-secret@bucket/a"); err == nil || strings.Contains(err.Error(), "the-secret") {
		t.Errorf("got %v", err)
	}
}

func TestStoresThatCannotServeAreRefusedByName(t *testing.T) {
	bucket := rig.FakeS3(t)
	for want, answer := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"?region=": func(w http.ResponseWriter, _ *http.Request) bool { return rig.Refuse(w, 301, "PermanentRedirect") },
		"in order": func(w http.ResponseWriter, _ *http.Request) bool {
			fmt.Fprint(w, "<ListBucketResult>", strings.ReplaceAll("<Contents><Key>b$<Contents><Key>a$", "$", "</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"), "</ListBucketResult>")
			return true
		},
	} {
		bucket.Intercept(answer)
		if _, err := open(t, bucket.URL("")).List(t.Context(), "", "", 5); !errors.Is(err, store.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	location, _ := store.Parse("s3://lake--usw2-az1--x-s3/a?endpoint=" + bucket.Endpoint)
	if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "directory bucket") {
		t.Errorf("got %v", err)
	}
}
