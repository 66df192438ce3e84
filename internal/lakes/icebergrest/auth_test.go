package icebergrest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAFixedToken(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{Token: "hush"})
	assert.FailsAs(t, assert.ErrOf(tryConnect(t, server.Source)), store.ErrDenied, "set RLFS_ICEBERG_TOKEN")

	t.Setenv("RLFS_ICEBERG_TOKEN", "wrong-hush")
	_, err := tryConnect(t, server.Source)
	assert.FailsAs(t, err, store.ErrDenied, "(NotAuthorizedException unknown token (secret)); RLFS_ICEBERG_TOKEN is wrong")
	hides(t, err)

	t.Setenv("RLFS_ICEBERG_TOKEN", "hush\n")
	assert.NoError(t, loadOnce(t, connect(t, server), orders))
}

func TestAProfileHasSecretsOfItsOwn(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{Token: "hush"})
	t.Setenv("RLFS_ICEBERG_TOKEN", "hush")
	assert.Fails(t, assert.ErrOf(tryConnect(t, server.Source+"&profile=eu")), "set RLFS_ICEBERG_EU_TOKEN")

	t.Setenv("RLFS_ICEBERG_TOKEN", "other")
	t.Setenv("RLFS_ICEBERG_EU_TOKEN", "hush")
	assert.NoError(t, assert.ErrOf(tryConnect(t, server.Source+"&profile=eu")))
}

func TestOAuthTokensAreKeptAndRenewed(t *testing.T) {
	const list = "GET namespaces/sales/tables"
	const signIn = "POST oauth/tokens"
	server := serverWithOrders(t, rig.RESTOptions{Credential: "me:hush:+&", TokenSeconds: 3600})
	t.Setenv("RLFS_ICEBERG_CREDENTIAL", "me:hush:+&")
	c := connect(t, server)
	requests := func() []string {
		assert.NoError(t, assert.ErrOf(c.Tables(t.Context(), "sales")))
		return server.Take()
	}
	assert.Equal(t, "while it is fresh", requests(), []string{list})
	assert.Equal(t, "minutes until its renewal", time.Until(c.login.renewAt).Round(time.Minute), 30*time.Minute)

	c.login.renewAt = time.Now()
	assert.Equal(t, "when it is due", requests(), []string{signIn, list})

	server.ExpireTokens()
	assert.Equal(t, "when it has expired early", requests(), []string{list, signIn, list})

	c.login.renewAt = time.Now()
	server.Intercept(only("oauth", answering(http.StatusServiceUnavailable, "")))
	assert.Equal(t, "when it is due, and there is no other", requests(), []string{signIn, list})

	server.ExpireTokens()
	c.losePatience()
	assert.FailsAs(t, assert.ErrOf(c.Tables(t.Context(), "sales")), store.ErrUnavailable, "get a token from "+server.Endpoint)
}

func TestOAuthAtAnotherServer(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{Token: "issued-secret-0"})
	issuer := rig.NewRESTCatalog(t, rig.RESTOptions{Credential: "me:hush"})
	issuer.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		assert.Equal(t, "the scope", r.PostFormValue("scope"), "read lake")
		return false
	})
	t.Setenv("RLFS_ICEBERG_CREDENTIAL", "me:hush")
	t.Setenv("RLFS_ICEBERG_OAUTH_URL", issuer.Endpoint+"/api/v1/oauth/tokens")
	t.Setenv("RLFS_ICEBERG_SCOPE", "read lake")

	assert.NoError(t, loadOnce(t, connect(t, server), orders))
	assert.Equal(t, "the issuer's requests", issuer.Take(), []string{"POST oauth/tokens"})

	_, err := tryConnect(t, server.Source) // whose tokens the catalog does not know
	assert.FailsAs(t, err, store.ErrDenied, "check RLFS_ICEBERG_SCOPE")
	hides(t, err)
}

func TestOAuthThatFails(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{Credential: "me:other"})
	t.Setenv("RLFS_ICEBERG_CREDENTIAL", "me:hush")

	_, err := tryConnect(t, server.Source)
	assert.FailsAs(t, err, store.ErrDenied, "401 (invalid_client unknown client me:(secret)); check RLFS_ICEBERG_CREDENTIAL")
	assert.Equal(t, "the requests", server.Take(), []string{"POST oauth/tokens"})

	for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
		server.Intercept(answering(status, "<p>you sent hush</p>"))
		_, err = tryConnect(t, server.Source)
		assert.Fails(t, err, "RLFS_ICEBERG_OAUTH_URL")
		hides(t, err)
	}
}

// These are refused before there is a client, so no request could be made.
func TestLoginsThatAreRefused(t *testing.T) {
	for _, test := range []struct{ source, variables, words string }{
		{"iceberg+http://catalog.invalid", "TOKEN=hush", "use iceberg+https://"},
		{"iceberg+http://localhost.invalid", "CREDENTIAL=me:hush", "use iceberg+https://"},
		{"iceberg+https://catalog.invalid", "CREDENTIAL=me:hush OAUTH_URL=http://login.invalid", "start RLFS_ICEBERG_OAUTH_URL with https://"},
		{"iceberg+https://catalog.invalid", "CREDENTIAL=me:hush OAUTH_URL=https://me:hush@login.invalid", "must have the form"},
		{"iceberg+https://catalog.invalid", "TOKEN=hush CREDENTIAL=me:hush", "unset one"},
		{"iceberg+https://catalog.invalid", "TOKEN=hush\nhush", "line break"},
	} {
		t.Run(test.words, func(t *testing.T) {
			for variable := range strings.SplitSeq(test.variables, " ") {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("RLFS_ICEBERG_"+name, value)
			}

			_, err := newLogin(assert.Must(parseAddress(test.source)), nil)
			assert.FailsAs(t, err, fault.ErrUsage, test.words)
			hides(t, err)
		})
	}
}

func TestNoSecretFollowsARedirectToAnotherServer(t *testing.T) {
	for variable, secret := range map[string]string{"RLFS_ICEBERG_TOKEN": "hush", "RLFS_ICEBERG_CREDENTIAL": "me:hush"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, secret)
			server := serverWithOrders(t, rig.RESTOptions{Token: "hush", Credential: "me:hush"})
			other := serverWithOrders(t, rig.RESTOptions{})
			redirectTo := func(endpoint string) interceptor {
				return only("/old/", func(w http.ResponseWriter, r *http.Request) bool {
					http.Redirect(w, r, endpoint+strings.Replace(r.URL.RequestURI(), "/old/", "/api/", 1), http.StatusTemporaryRedirect)
					return true
				})
			}
			old := strings.Replace(server.Source, "/api", "/old", 1)

			server.Intercept(redirectTo(server.Endpoint))
			assert.NoError(t, loadOnce(t, assert.Must(tryConnect(t, old)), orders))

			server.Intercept(redirectTo(other.Endpoint))
			assert.Fails(t, assert.ErrOf(tryConnect(t, old)), "redirects to another server, "+other.Endpoint)
			assert.Equal(t, "the other server's requests", other.Take(), nil)
		})
	}
}
