package store

import (
	"context"
	"fmt"
	"net/http"

	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
)

// tokenTransport signs requests to GCS. Unlike oauth2.Transport, it stops waiting for a token when the request ends.
type tokenTransport struct {
	http.RoundTripper
	source  oauth2.TokenSource
	refresh singleflight.Group
}

func newTokenTransport(ctx context.Context, base http.RoundTripper) (http.RoundTripper, error) {
	// The source keeps this context for its refreshes, and takes its client from there.
	client := &http.Client{Transport: newTransport(), Timeout: stallTimeout}
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client)

	credentials, err := gcp.DefaultCredentials(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDenied, err)
	}
	return &tokenTransport{RoundTripper: base, source: credentials.TokenSource}, nil
}

func (t *tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.token(request.Context())
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}

	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	return t.RoundTripper.RoundTrip(request)
}

// token shares one refresh among its callers, who would otherwise queue behind the source's lock to time out in turn.
func (t *tokenTransport) token(ctx context.Context) (*oauth2.Token, error) {
	done := t.refresh.DoChan("", func() (any, error) { return t.source.Token() })

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-done:
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*oauth2.Token), nil
	}
}
