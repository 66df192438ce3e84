// Package client talks to a running rlfs writer. It needs neither cgo nor access to the store.
//
// Changes are [api.Mutation] values, and those in one [api.CommitRequest] become one snapshot or
// none. After an error, nothing has been committed unless [IsUnknown] says otherwise; then sending the
// same request again, with the idempotency key that Commit has put in it, is safe.
//
// [NewInProcess] is plumbing, exported only for package writer.
package client

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Options say how to reach a writer: by Socket, or by URL and Token.
type Options struct {
	Socket     string
	URL, Token string
	// TLS, if set, replaces the defaults for an https URL.
	TLS *tls.Config
	// Progress, if set, is told now and then how far a long call has come.
	Progress func(step string, done, total int64)
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	base    string
	// Streams have connections of their own, so that one which the writer holds back delays no other call.
	calls, streams *http.Client
	service        api.WriterServiceClient
	// receive is set if the writer is in this process, and takes uploads in place of the socket.
	receive func(name string, content io.Reader) (*api.UploadResponse, error)
}

// New returns a client. It connects on first use.
func New(options Options) (*Client, error) {
	c := &Client{options: options, base: "http://writer"}
	if options.Socket == "" {
		if err := checkURL(options.URL); err != nil {
			return nil, err
		}
		c.base = strings.TrimSuffix(options.URL, "/")
	}

	var http1, http2 http.Protocols
	http1.SetHTTP1(true)
	http2.SetHTTP2(true)
	http2.SetUnencryptedHTTP2(true)
	c.calls = &http.Client{Transport: c.transport(http1)}
	c.streams = &http.Client{Transport: interruptible{authorizing: c.transport(http2)}}
	c.service = api.NewWriterServiceClient(c.calls, c.base)
	return c, nil
}

// NewInProcess is New for a writer in this same process. Uploads go straight to its receive function.
func NewInProcess(options Options, receive func(name string, content io.Reader) (*api.UploadResponse, error)) (*Client, error) {
	c, err := New(options)
	if err != nil {
		return nil, err
	}
	c.receive = receive
	return c, nil
}

func checkURL(text string) error {
	malformed := fault.Usage.Errorf("a writer's URL looks like https://host:port")
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return malformed
	}

	switch address.Scheme {
	case "https":
		return nil
	case "http":
		host := address.Hostname()
		if host == "localhost" || net.ParseIP(host).IsLoopback() {
			return nil
		}
		return fault.Usage.Errorf("%s is not on loopback, so it needs https; the token would otherwise travel in the clear", address.Host)
	}
	return malformed
}

func (c *Client) transport(protocols http.Protocols) authorizing {
	transport := &http.Transport{
		Protocols:           &protocols,
		TLSClientConfig:     c.options.TLS.Clone(),
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     time.Minute,
		DialContext:         c.dial,
	}
	return authorizing{Transport: transport, token: c.options.Token}
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second}
	if c.options.Socket != "" {
		return dialer.DialContext(ctx, "unix", c.options.Socket)
	}
	return dialer.DialContext(ctx, network, address)
}

// authorizing adds a token, if there is one, to every request.
type authorizing struct {
	*http.Transport
	token string
}

func (a authorizing) RoundTrip(r *http.Request) (*http.Response, error) {
	if a.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+a.token)
	}
	return a.Transport.RoundTrip(r)
}

// interruptible breaks a stream off when its context ends. net/http does not look at the context while
// it waits for more of the request's body, so a quiet stream would otherwise stay open.
type interruptible struct{ authorizing }

func (i interruptible) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := i.authorizing.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body := response.Body
	context.AfterFunc(r.Context(), func() { body.Close() })
	return response, nil
}

// Close drops the client's connections.
func (c *Client) Close() {
	c.calls.CloseIdleConnections()
	c.streams.CloseIdleConnections()
}

// Status describes the writer.
func (c *Client) Status(ctx context.Context) (*api.StatusResponse, error) {
	response, err := c.service.Status(ctx, connect.NewRequest(&api.StatusRequest{}))
	if err != nil {
		return nil, c.explain(err)
	}
	return response.Msg, nil
}

// Resolve returns the number of the snapshot that a text names: a number, head, a tag or an instant.
func (c *Client) Resolve(ctx context.Context, text string) (int64, error) {
	return c.ResolveOn(ctx, "", text)
}

// ResolveOn is Resolve on a branch, or with "" on the main line.
func (c *Client) ResolveOn(ctx context.Context, branch, text string) (int64, error) {
	response, err := c.service.Status(ctx, connect.NewRequest(&api.StatusRequest{Resolve: text, Branch: branch}))
	if err != nil {
		return 0, c.explain(err)
	}
	if response.Msg.Resolved == nil {
		return 0, fault.Invalid.Errorf("the writer did not resolve %q; one of an earlier release takes only a snapshot's number", text)
	}
	return *response.Msg.Resolved, nil
}

// Collect deletes what no kept snapshot needs.
func (c *Client) Collect(ctx context.Context, request *api.CollectRequest) (*api.CollectResponse, error) {
	return call(ctx, c, c.service.Collect, request)
}

// Import brings over a DuckLake's snapshots. The writer must be on this machine.
func (c *Client) Import(ctx context.Context, request *api.ImportRequest) (*api.ImportResponse, error) {
	return call(ctx, c, c.service.Import, request)
}
