package store_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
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

func TestEveryRequestSaysWhoPays(t *testing.T) {
	t.Run("S3", func(t *testing.T) {
		f := starter(startFakeS3).front(t, plain)
		lacksPayer := func(r *http.Request) bool { return r.Header.Get("X-Amz-Request-Payer") != "requester" }
		f.intercept(only(lacksPayer, refuse(http.StatusForbidden, "AccessDenied")))
		useEveryRequest(t, open(t, f.url("lake", true)+"&requester_pays=true"))
		is(t, open(t, f.url("lake", true)).Delete(t.Context(), "a"), store.ErrDenied)
	})

	t.Run("GCS", func(t *testing.T) {
		f, _ := gcsFront(t, plain)
		lacksProject := func(r *http.Request) bool {
			isChunk := r.Header.Get("Content-Range") != "" // its upload has named the project
			return !isChunk && r.URL.Query().Get("userProject") != "mine"
		}
		f.intercept(only(lacksProject, refuse(http.StatusBadRequest, "UserProjectMissing")))
		useEveryRequest(t, open(t, f.url("lake", true)+"&user_project=mine"))
		is(t, open(t, f.url("lake", true)).Delete(t.Context(), "a"), store.ErrRefused)
	})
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
	isConditional := func(r *http.Request) bool { return r.Header.Get("If-None-Match") != "" }
	bucket.Intercept(only(isConditional, refuse(http.StatusNotImplemented, "NotImplemented")))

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

func TestRequestsAreSignedByTheClockOfTheStore(t *testing.T) {
	for _, code := range []string{"RequestTimeTooSkewed", "SignatureDoesNotMatch"} {
		t.Run(code, func(t *testing.T) {
			f := starter(startFakeS3).front(t, plain)
			f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				now := time.Now().Add(time.Hour).UTC()
				w.Header().Set("Date", now.Format(http.TimeFormat))
				signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
				r.Header.Del("X-Amz-Date") // the server behind has the true time
				if now.Sub(signed).Abs() <= 15*time.Minute {
					return false
				}
				return rig.Refuse(w, http.StatusForbidden, code)
			})

			objects := open(t, f.url("lake", true))
			checkAbsence(t, objects)
			if failures := objects.Counts.Failures.Load(); failures != 1 {
				t.Errorf("it took %d failures to learn the time", failures)
			}

			f.intercept(refuse(http.StatusForbidden, code))
			is(t, objects.Delete(t.Context(), "a"), store.ErrDenied)
		})
	}
}

func TestTheSettingsOfS3ReachTheStore(t *testing.T) {
	f := starter(startFakeS3).front(t, plain)
	f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-2/") {
			t.Errorf("%s %s is signed for another region", r.Method, r.URL)
		}

		makesObject := r.URL.Query().Has("uploads") || r.URL.Query().Get("x-id") == "PutObject"
		encryption := r.Header.Get("X-Amz-Server-Side-Encryption") + " " + r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")
		if makesObject && encryption != "aws:kms mine" {
			t.Errorf("%s %s has the encryption %q", r.Method, r.URL, encryption)
		}
		return false
	})

	const harmless = "&awssdk=v2&fips=false&dualstack=false&hostname_immutable=true&rate_limiter_capacity=9&response_checksum_validation=when_required"
	useEveryRequest(t, open(t, f.url("lake", true)+"&region=eu-west-2&ssetype=aws:kms&kmskeyid=mine"+harmless))
}
