package store_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// signedInToGCS opens a bucket that wants a token, and returns the server that grants them.
func signedInToGCS(t *testing.T) (*store.Store, *front) {
	tokens := newFront(t, plain, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	path := filepath.Join(t.TempDir(), "credentials.json")
	user := fmt.Appendf(nil, `{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c", "token_uri": %q}`, tokens.URL)
	rig.Check(t, os.WriteFile(path, user, 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)

	f, _ := gcsFront(t, plain)
	lacksToken := func(r *http.Request) bool { return r.Header.Get("Authorization") != "Bearer granted" }
	f.intercept(only(lacksToken, refuse(http.StatusUnauthorized, "NoToken")))
	return open(t, "gs://bucket/lake?endpoint="+f.URL), tokens
}

func TestAStalledTokenRefreshIsTriedAgain(t *testing.T) {
	store.SetStallTimeout(t, 2*shortStall)
	objects, tokens := signedInToGCS(t)
	tokens.intercept(inTurn(hang))

	useEveryRequest(t, objects)
}

func TestACancelledCallDoesNotWaitForItsToken(t *testing.T) {
	store.SetStallTimeout(t, time.Hour)
	for name, data := range map[string]string{"one request": "a", "in parts": largeObject} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			objects, tokens := signedInToGCS(t)
			tokens.intercept(func(http.ResponseWriter, *http.Request) bool {
				cancel()
				<-t.Context().Done()
				return false
			})

			is(t, objects.PutBytes(ctx, "a", []byte(data)), context.Canceled)
		})
	}
}

func TestOnlyARefusedTokenIsADenial(t *testing.T) {
	for status, want := range map[int]error{400: store.ErrDenied, 429: store.ErrUnavailable, 503: store.ErrUnavailable} {
		objects, tokens := signedInToGCS(t)
		objects.Patience = 0
		tokens.intercept(refuse(status, "NoToken"))

		is(t, objects.Delete(t.Context(), "a"), want)
	}
}
