package store_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// takeOnlyKey makes a front refuse every other access key.
func takeOnlyKey(f *front, key string) {
	hasOtherKey := func(r *http.Request) bool {
		return !strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/")
	}
	f.intercept(only(hasOtherKey, refuse(http.StatusForbidden, "InvalidAccessKeyId")))
}

func dropKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
}

func TestRotatedKeysAreReread(t *testing.T) {
	for _, test := range []struct{ variable, section, settings string }{
		{"AWS_SHARED_CREDENTIALS_FILE", "default", ""},
		{"AWS_SHARED_CREDENTIALS_FILE", "lake", "&profile=lake"},
		{"AWS_CONFIG_FILE", "profile lake", "&profile=lake"},
	} {
		t.Run(test.section, func(t *testing.T) {
			dropKeys(t)
			path := filepath.Join(t.TempDir(), "profiles")
			t.Setenv(test.variable, path)
			f := starter(startFakeS3).front(t, plain)
			rotate := func(key string) {
				profile := fmt.Appendf(nil, "[%s]\naws_access_key_id = %s\naws_secret_access_key = secret\n", test.section, key)
				rig.Check(t, os.WriteFile(path, profile, 0o600))
				takeOnlyKey(f, key)
			}

			rotate("first")
			objects := open(t, f.url("lake", true)+test.settings)
			rig.Check(t, objects.Delete(t.Context(), "a"))

			rig.Check(t, os.Truncate(path, 0))
			rig.Check(t, objects.Delete(t.Context(), "a"))

			rotate("second")
			rig.Check(t, objects.Delete(t.Context(), "a"))
		})
	}
}

// assumingARole opens a bucket by a role whose keys expire at once, and returns the server that grants them.
func assumingARole(t *testing.T) (*store.Store, *front) {
	roles := newFront(t, plain, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials>
			<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>
			<Expiration>2001-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	t.Setenv("AWS_ENDPOINT_URL_STS", roles.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")

	f := starter(startFakeS3).front(t, plain)
	takeOnlyKey(f, "assumed")
	return open(t, f.url("lake", true)+"&role=arn:aws:iam::123456789012:role/lake"), roles
}

func refuseRole(status int, code string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", code)
		return true
	}
}

func TestOnlyARefusedRefreshIsADenial(t *testing.T) {
	for name, test := range map[string]struct {
		fault interceptor
		want  error
	}{
		"503":       {refuseRole(503, "ServiceUnavailable"), store.ErrUnavailable},
		"throttled": {refuseRole(400, "Throttling"), store.ErrUnavailable},
		"no answer": {func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }, store.ErrUnavailable},
		"403":       {refuseRole(403, "AccessDenied"), store.ErrDenied},
		"404":       {refuseRole(404, "NoSuchEntity"), store.ErrDenied},
	} {
		t.Run(name, func(t *testing.T) {
			objects, roles := assumingARole(t)
			objects.Patience = 0

			for range 2 { // before the role has ever been assumed, and after
				roles.intercept(test.fault)
				is(t, objects.Delete(t.Context(), "a"), test.want)

				roles.intercept(func(http.ResponseWriter, *http.Request) bool { return false })
				rig.Check(t, objects.Delete(t.Context(), "a"))
			}
		})
	}
}

func TestAHungRefreshIsLeftBehind(t *testing.T) {
	store.SetStallTimeout(t, shortStall)
	objects, roles := assumingARole(t)
	objects.Patience = time.Minute
	roles.intercept(inTurn(hang))

	rig.Check(t, objects.Delete(t.Context(), "a"))
}

func TestACredentialProcessThatHasWorkedIsTriedAgain(t *testing.T) {
	dropKeys(t)
	dir := t.TempDir()
	keys := filepath.Join(dir, "keys")
	config := filepath.Join(dir, "config")
	rig.Check(t, os.WriteFile(config, []byte("[default]\ncredential_process = cat "+keys+"\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	objects := open(t, starter(startFakeS3).front(t, plain).url("lake", true))
	objects.Patience = 0

	rig.Check(t, os.WriteFile(keys, nil, 0o600))
	is(t, objects.Delete(t.Context(), "a"), store.ErrDenied)

	expired := `{"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b", "Expiration": "2001-01-01T00:00:00Z"}`
	rig.Check(t, os.WriteFile(keys, []byte(expired), 0o600))
	rig.Check(t, objects.Delete(t.Context(), "a"))

	rig.Check(t, os.WriteFile(keys, nil, 0o600))
	is(t, objects.Delete(t.Context(), "a"), store.ErrUnavailable)
}

func TestNoCredentialsAreADenial(t *testing.T) {
	dropKeys(t)
	f := starter(startFakeS3).front(t, plain)

	is(t, open(t, f.url("lake", true)).Delete(t.Context(), "a"), store.ErrDenied)
	rig.Check(t, open(t, f.url("lake", true)+"&anonymous=true").Delete(t.Context(), "a"))
}
