package icebergrest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	// parallelRequests is how many requests go to a catalog at once. Catalogs take far fewer than stores do.
	parallelRequests = 16
	maxErrorReply    = 64 << 10
	maxRedirects     = 5
	// longestTransfer ends a reply that trickles.
	longestTransfer = 5 * time.Minute
)

// client makes requests to one catalog, with its token and with retries.
type client struct {
	http  *http.Client
	login *login
	// patience is about how long a request waits for a catalog that fails or has stalled.
	patience time.Duration
	maxReply int64
}

type request struct {
	// method is GET if it is empty.
	method string
	url    string
	query  url.Values
	header http.Header
	// isGuess is set if the name may be one that the catalog cannot have, to which some answer 500 every time.
	isGuess bool
}

// reply is a success, or says that nothing has changed.
type reply struct {
	body        []byte
	etag        string
	isUnchanged bool
}

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = parallelRequests
	// Giving up on a request does not close an HTTP/2 connection, so without pings every retry goes down a dead one.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect, Timeout: longestTransfer}
}

// checkRedirect is stricter than net/http, which would give a token to a subdomain, and a form's secret to anyone.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if origin(next.URL) != origin(earlier[0].URL) {
		return fmt.Errorf("%w, %s; if you trust that one, name it instead", errRedirect, origin(next.URL))
	}
	if len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// getJSON decodes the reply to a request.
func (c *client) getJSON(ctx context.Context, r request, into any) error {
	got, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	return got.decode(into)
}

// decode does not quote the reply, which may hold credentials.
func (r reply) decode(into any) error {
	err := json.Unmarshal(r.body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fault.Invalid.Errorf("the catalog's reply has the wrong type in %q", wrong.Field)
	}
	if err != nil {
		return errors.New("the reply is not the JSON of an Iceberg REST catalog; check the URL")
	}
	return nil
}

// send repeats a request while the catalog is unavailable and there is patience left.
func (c *client) send(ctx context.Context, r request) (reply, error) {
	deadline := time.Now().Add(c.patience)
	for tries := 0; ; tries++ {
		got, err := c.attempt(ctx, r)
		isWrongGuess := r.isGuess && hasStatus(err, http.StatusInternalServerError)
		if isWrongGuess || !errors.Is(err, errUnavailable) {
			return got, err
		}

		var pause time.Duration
		if refused, ok := errors.AsType[*refusal](err); ok {
			pause = refused.retryAfter
		}
		if time.Until(deadline) <= pause {
			return reply{}, err
		}
		mayGoOn := sleep(ctx, pause) && store.Backoff(ctx, tries+firstBackoff)
		if !mayGoOn {
			return reply{}, err
		}
	}
}

// firstBackoff skips the shortest pauses, which suit a store but would flood a catalog.
const firstBackoff = 3

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// attempt makes a request once, and once more with a new token if the catalog refuses the old one.
func (c *client) attempt(ctx context.Context, r request) (reply, error) {
	ctx, watch := newWatch(ctx, c.patience/2)
	defer watch.stop()

	token, err := c.login.token(ctx)
	if err != nil {
		return reply{}, err
	}
	got, err := c.exchange(ctx, r, token, watch)
	if !hasStatus(err, http.StatusUnauthorized, statusTokenExpired) {
		return got, err
	}

	canRenew := c.login.forget(ctx, token)
	if !canRenew {
		return reply{}, err
	}
	token, err = c.login.token(ctx)
	if err != nil {
		return reply{}, err
	}
	return c.exchange(ctx, r, token, watch)
}

func (c *client) exchange(ctx context.Context, r request, token string, watch *watch) (reply, error) {
	outgoing, err := http.NewRequestWithContext(ctx, r.method, r.url, nil)
	if err != nil {
		return reply{}, err
	}
	outgoing.URL.RawQuery = r.query.Encode()
	maps.Copy(outgoing.Header, r.header)
	outgoing.Header.Set("Accept", "application/json")
	outgoing.Header.Set("User-Agent", "rlfs")
	if token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+token)
	}

	response, err := c.http.Do(outgoing)
	if err != nil {
		return reply{}, unreachable(err)
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusNotModified && r.header.Get("If-None-Match") != "" {
		return reply{isUnchanged: true}, nil
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorReply)) // the status says enough without it
		return reply{}, c.login.refusalOf(response, body, token)
	}

	body, err := io.ReadAll(io.LimitReader(watch.reader(response.Body), c.maxReply+1))
	if err != nil {
		return reply{}, unreachable(err)
	}
	if int64(len(body)) > c.maxReply {
		return reply{}, fault.Invalid.Errorf("the catalog's reply has more than %s, which is the most that fits in the budget of memory; raise ‹memory›",
			humanize.IBytes(uint64(c.maxReply)))
	}
	return reply{body: body, etag: response.Header.Get("ETag")}, nil
}
