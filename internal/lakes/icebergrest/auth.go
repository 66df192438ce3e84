package icebergrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// login gives the bearer token of each request: none, a fixed one, or one that it gets by OAuth and renews.
type login struct {
	// variables is what the names of its environment variables start with.
	variables string
	fixed     string
	oauth     *clientcredentials.Config
	http      *http.Client

	// mu guards the rest, and is held while a token is fetched.
	mu      ctxlock.Mutex
	current *oauth2.Token
	renewAt time.Time
}

func newLogin(a address, client *http.Client) (*login, error) {
	l := &login{variables: "RLFS_ICEBERG_", http: client, mu: ctxlock.New()}
	if a.profile != "" {
		l.variables += strings.ToUpper(a.profile) + "_"
	}
	l.fixed = l.setting("TOKEN")
	credential := l.setting("CREDENTIAL")

	if l.fixed == "" && credential == "" {
		return l, nil
	}
	if l.fixed != "" && credential != "" {
		return nil, fault.Usage.Errorf("both %sTOKEN and %[1]sCREDENTIAL are set; unset one of them", l.variables)
	}
	if !isPrivate(a.base) {
		return nil, fault.Usage.Errorf("plain HTTP would show the token to the network; use iceberg+https://, or unset %sTOKEN and %[1]sCREDENTIAL", l.variables)
	}
	if credential == "" {
		return l, checkToken(l.fixed, l.variables+"TOKEN")
	}
	return l, l.useOAuth(credential, a.base)
}

func (l *login) setting(name string) string { return strings.TrimSpace(os.Getenv(l.variables + name)) }

func checkToken(token, source string) error {
	if !httpguts.ValidHeaderFieldValue(token) {
		return fault.Usage.Errorf("%s has a line break or another control character", source)
	}
	return nil
}

// useOAuth takes the token endpoint from the user alone. One that the catalog named could collect the secret.
func (l *login) useOAuth(credential string, base *url.URL) error {
	endpoint, err := url.Parse(cmp.Or(l.setting("OAUTH_URL"), base.String()+"/v1/oauth/tokens"))
	if err != nil || !isHTTP(endpoint) || endpoint.User != nil {
		return fault.Usage.Errorf("%sOAUTH_URL must have the form https://host/path", l.variables)
	}
	if !isPrivate(endpoint) {
		return fault.Usage.Errorf("plain HTTP would show the secret to the network; start %sOAUTH_URL with https://", l.variables)
	}

	id, secret, hasID := strings.Cut(credential, ":")
	if !hasID {
		id, secret = "", credential
	}
	l.oauth = &clientcredentials.Config{
		ClientID:     id,
		ClientSecret: secret,
		TokenURL:     endpoint.String(),
		Scopes:       []string{cmp.Or(l.setting("SCOPE"), "catalog")},
		AuthStyle:    oauth2.AuthStyleInParams,
	}
	return nil
}

// token returns an empty text if the user has given no secret.
func (l *login) token(ctx context.Context) (string, error) {
	if l.oauth == nil {
		return l.fixed, nil
	}
	if err := l.mu.Lock(ctx); err != nil {
		return "", unreachable(err)
	}
	defer l.mu.Unlock()

	if l.current != nil && !isDue(l.renewAt) {
		return l.current.AccessToken, nil
	}

	fresh, err := l.fetch(ctx)
	if err != nil {
		oldStillWorks := l.current != nil && !isDue(l.current.Expiry)
		if !oldStillWorks {
			return "", err
		}
		fresh = l.current
	}

	l.current = fresh
	l.renewAt = renewalTime(time.Now(), fresh.Expiry)
	return fresh.AccessToken, nil
}

func (l *login) fetch(ctx context.Context) (*oauth2.Token, error) {
	token, err := l.oauth.Token(context.WithValue(ctx, oauth2.HTTPClient, l.http))
	if err != nil {
		endpoint, _, _ := strings.Cut(l.oauth.TokenURL, "?")
		return nil, fmt.Errorf("get a token from %s: %w", endpoint, l.explain(err))
	}
	return token, checkToken(token.AccessToken, "the token that OAuth gave")
}

// explain leaves out the reply's body, which oauth2 would quote whole.
func (l *login) explain(err error) error {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return unreachable(err)
	}
	reply, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	if !isRefusal {
		return fmt.Errorf("%w: its reply has no token; check %sOAUTH_URL", store.ErrRefused, l.variables)
	}

	status := reply.Response.StatusCode
	said := l.quote(reply.ErrorCode+" "+reply.ErrorDescription, "")
	if isPassing(status) {
		return &refusal{status: status, said: said, kind: errUnavailable, retryAfter: retryAfter(reply.Response.Header)}
	}
	advice := fmt.Sprintf("check %sCREDENTIAL, %[1]sSCOPE and %[1]sOAUTH_URL", l.variables)
	return fmt.Errorf("%w: %s; %s", store.ErrDenied, answer(status, said), advice)
}

// forget drops a token that the catalog has refused, and reports whether there can be another.
func (l *login) forget(ctx context.Context, token string) bool {
	if l.oauth == nil {
		return false
	}
	if err := l.mu.Lock(ctx); err != nil {
		return false
	}
	defer l.mu.Unlock()

	if l.current != nil && l.current.AccessToken == token {
		l.current = nil
	}
	return true
}

// advice is for a request that the catalog took as not signed in.
func (l *login) advice() string {
	switch {
	case l.oauth != nil:
		return fmt.Sprintf("it refuses the tokens that OAuth gives, so check %sSCOPE and %[1]sOAUTH_URL", l.variables)
	case l.fixed != "":
		return fmt.Sprintf("%sTOKEN is wrong or has expired; give a new one, or set %[1]sCREDENTIAL=ID:SECRET in its place to have tokens renewed", l.variables)
	}
	return fmt.Sprintf("set %sTOKEN, or %[1]sCREDENTIAL=ID:SECRET", l.variables)
}

// quote makes a server's words fit for a message. Some servers repeat the secret that they were sent.
func (l *login) quote(said, token string) string {
	secrets := []string{token}
	if l.oauth != nil {
		secrets = append(secrets, l.oauth.ClientSecret, url.QueryEscape(l.oauth.ClientSecret))
	}
	for _, secret := range secrets {
		if secret != "" {
			said = strings.ReplaceAll(said, secret, "(secret)")
		}
	}

	const most = 300
	said = strings.Join(strings.FieldsFunc(said, isBlank), " ")
	if len(said) > most {
		return strings.ToValidUTF8(said[:most], "") + "…"
	}
	return said
}

func isBlank(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
