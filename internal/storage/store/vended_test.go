package store_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// secrets vends each of its secrets, for any cloud, until that is refused. The last stays.
type secrets []string

func (s *secrets) Credentials(context.Context, string) (store.Credentials, error) {
	secret := (*s)[0]
	return store.Credentials{KeyID: "id", Secret: "key", SessionToken: secret, Token: "sig=" + secret}, nil
}

func (s *secrets) Replace(ctx context.Context, object string, _ store.Credentials) (store.Credentials, error) {
	if len(*s) > 1 {
		*s = (*s)[1:]
	}
	return s.Credentials(ctx, object)
}

// secretOf returns what secrets has put in a request.
func secretOf(r *http.Request) string {
	bearer, isGCS := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer sig=")
	if isGCS {
		return bearer
	}
	return r.Header.Get("X-Amz-Security-Token") + r.URL.Query().Get("sig")
}

// echoSecret serves any object, whose bytes are the request's secret, unless that has expired.
func echoSecret(w http.ResponseWriter, r *http.Request) {
	if secretOf(r) == "expired" {
		rig.Refuse(w, http.StatusForbidden, "AccessDenied")
		return
	}
	fmt.Fprint(w, secretOf(r))
}

// inEachCloud gives a test a front that echoes secrets, and empty places.
func inEachCloud(t *testing.T, test func(*testing.T, *front, *store.Places)) {
	for scheme, settings := range map[string]string{
		"s3":     "use_path_style=true&endpoint=http://",
		"gs":     "endpoint=http://",
		"azblob": "storage_account=theirs&protocol=http&localemu=true&domain=",
	} {
		t.Run(scheme, func(t *testing.T) {
			f := newFront(t, plain, http.HandlerFunc(echoSecret))
			f.url = inBucket(scheme, settings+f.Listener.Addr().String())
			test(t, f, emptyPlaces(t))
		})
	}
}

func emptyPlaces(t *testing.T) *store.Places {
	places := assert.Must(store.OpenPlaces(t.Context(), parse(t, t.TempDir()), 0, nil))
	t.Cleanup(func() { rig.Check(t, places.Close()) })
	return places
}

func readIn(t *testing.T, places *store.Places, folder store.Location) (string, error) {
	objects, key, err := places.Find(folder.Join("file").String())
	rig.Check(t, err)
	data, err := objects.ReadAll(t.Context(), key, 100)
	return string(data), err
}

func TestEachVendedPrefixIsReadWithItsOwnCredentials(t *testing.T) {
	inEachCloud(t, func(t *testing.T, f *front, places *store.Places) {
		for _, folder := range []string{"a/b", "a", "a/b/c", "d"} {
			places.AllowVended(parse(t, f.url(folder, true)), &secrets{"for-" + folder})
		}
		places.AllowVended(parse(t, f.url("d", true)), &secrets{"newer"})

		for folder, want := range map[string]string{"a": "for-a", "a/bb": "for-a", "a/b": "for-a/b", "a/b/c/d": "for-a/b/c", "d": "newer"} {
			got, err := readIn(t, places, parse(t, f.url(folder, true)))
			rig.Check(t, err)
			assert.Equal(t, folder, got, want)
		}
		assert.Equal(t, "reads", places.Root.Counts.Gets.Load(), 5)
	})
}

func TestCredentialsThatAreRefusedAreReplacedOnce(t *testing.T) {
	inEachCloud(t, func(t *testing.T, f *front, places *store.Places) {
		folder := places.AllowVended(parse(t, f.url("t", true)), &secrets{"expired", "fresh"})
		got, err := readIn(t, places, folder)
		rig.Check(t, err)
		assert.Equal(t, "the secret", got, "fresh")

		places.AllowVended(folder, &secrets{"expired"})
		_, err = readIn(t, places, folder)
		is(t, err, store.ErrDenied)
		if strings.Contains(err.Error(), "expired") {
			t.Errorf("the secret is in %v", err)
		}
	})
}

func TestVendedCredentialsFollowNoRedirect(t *testing.T) {
	inEachCloud(t, func(t *testing.T, f *front, places *store.Places) {
		var reached atomic.Bool
		other := newFront(t, plain, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
		f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
			return true
		})

		_, err := readIn(t, places, places.AllowVended(parse(t, f.url("t", true)), &secrets{"secret"}))
		is(t, err, store.ErrRefused)
		assert.Equal(t, "the other server was reached", reached.Load(), false)
	})
}

func TestAVendedPrefixComesBeforeThoseThatTheUserAllowed(t *testing.T) {
	f := newFront(t, plain, http.HandlerFunc(echoSecret))
	f.url = inBucket("s3", "use_path_style=true&endpoint="+f.URL)
	places := emptyPlaces(t)
	rig.Check(t, places.AllowAll(t.Context(), []string{f.url("a", true)}))
	places = places.Beside(places.Root)

	folder, isAllowed := places.AllowedAs(parse(t, "s3://bucket/a/t"))
	assert.Equal(t, "the folder", fmt.Sprint(folder.URL(), isAllowed), fmt.Sprint(f.url("a/t", true), true))
	places.AllowVended(folder, &secrets{"vended"})
	got, err := readIn(t, places, folder)
	rig.Check(t, err)
	assert.Equal(t, "the secret", got, "vended")

	_, isAllowed = places.AllowedAs(places.AllowVended(parse(t, f.url("b", true)), &secrets{"vended"}))
	assert.Equal(t, "a vended prefix counts as the user's", isAllowed, false)

	objects := assert.Must(places.Open(t.Context(), folder))
	says(t, objects.PutBytes(t.Context(), "file", nil), "only ever read")
	says(t, objects.Delete(t.Context(), "file"), "only ever read")
}

func TestAVendedPrefixIsReadByItsTrueName(t *testing.T) {
	inEachCloud(t, func(t *testing.T, f *front, places *store.Places) {
		f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/a\x1fb/file") {
				t.Errorf("it asked for %q", r.URL.Path)
			}
			return false
		})

		_, err := readIn(t, places, places.AllowVended(parse(t, f.url("a\x1fb", true)), &secrets{"secret"}))
		rig.Check(t, err)
	})
}

func TestCredentialsAreNeverPrinted(t *testing.T) {
	credentials := store.Credentials{Secret: "s", Token: "t"}
	assert.Equal(t, "the text", fmt.Sprintf("%v %#v", credentials, credentials), "(credentials) (credentials)")
}
