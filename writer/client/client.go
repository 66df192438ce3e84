// Package client talks to a running rlfs writer. It needs neither cgo nor access to the store.
//
// Changes are [api.Mutation] values, and those in one [api.CommitRequest] become one snapshot or
// none. After an error, nothing has been committed unless [IsUnknown] says otherwise; then sending the
// same request again, with the idempotency key that Commit has put in it, is safe.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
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
}

// New returns a client. It connects on first use.
func New(options Options) (*Client, error) {
	c := &Client{options: options, base: "http://writer"}
	if options.Socket == "" {
		address, err := url.Parse(options.URL)
		if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return nil, fault.Usage.Errorf("a writer's URL looks like https://host:port")
		}
		if host := address.Hostname(); address.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, fault.Usage.Errorf("%s is not on loopback, so it needs https; the token would otherwise travel in the clear", address.Host)
		}
		c.base = strings.TrimSuffix(options.URL, "/")
	}
	var one, two http.Protocols
	one.SetHTTP1(true)
	two.SetHTTP2(true)
	two.SetUnencryptedHTTP2(true)
	c.calls, c.streams = c.httpClient(one), c.httpClient(two)
	c.service = api.NewWriterServiceClient(c.calls, c.base)
	return c, nil
}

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

func (c *Client) httpClient(protocols http.Protocols) *http.Client {
	transport := &http.Transport{Protocols: &protocols, TLSClientConfig: c.options.TLS.Clone(), MaxIdleConnsPerHost: 128, IdleConnTimeout: time.Minute}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if c.options.Socket != "" {
			network, address = "unix", c.options.Socket
		}
		return (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	}
	return &http.Client{Transport: authorizing{transport, c.options.Token}}
}

// Close drops the client's connections.
func (c *Client) Close() {
	c.calls.CloseIdleConnections()
	c.streams.CloseIdleConnections()
}

// IsConflict reports whether a request was refused because of what the lake has come to hold.
func IsConflict(err error) bool { return fault.Conflict.Is(err) }

// IsFenced reports whether another writer has the root.
func IsFenced(err error) bool { return fault.Fenced.Is(err) }

// IsUnknown reports whether a commit may have landed despite the error.
func IsUnknown(err error) bool { return fault.Unknown.Is(err) }

var errUnanswered = errors.New("did not answer")

func (c *Client) explain(err error) error {
	err, answered := socket.FromWire(err)
	if err == nil || answered {
		return err
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("the writer at %s %w: %w", cmp.Or(c.options.Socket, c.base), errUnanswered, err)
}

// Status describes the writer.
func (c *Client) Status(ctx context.Context) (*api.StatusResponse, error) {
	response, err := c.service.Status(ctx, connect.NewRequest(&api.StatusRequest{}))
	if err != nil {
		return nil, c.explain(err)
	}
	return response.Msg, nil
}

// Upload hands a file to the writer, and returns what a mutation names it by. The name's ending says
// what format it is.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader) (*api.File, error) {
	name = strings.ToValidUTF8(name, "\uFFFD")
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.base+"/upload?name="+url.QueryEscape(name), io.NopCloser(content))
	if err != nil {
		return nil, err
	}
	response, err := c.calls.Do(request)
	if err != nil {
		return nil, fmt.Errorf("upload of %s: %w", name, c.explain(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if refusal := (socket.WireError{}); err == nil && response.StatusCode != http.StatusOK {
		if json.Unmarshal(body, &refusal) != nil {
			return nil, fmt.Errorf("upload of %s: %s", name, response.Status)
		}
		return nil, refusal.Err()
	}
	uploaded := &api.UploadResponse{}
	if err == nil {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, uploaded)
	}
	return &api.File{Source: &api.File_Upload{Upload: uploaded.Upload}, Name: name}, err
}

// Commit applies a request. It first uploads the files, and the folders, that the request names by path.
// If the request has no idempotency key, Commit gives it one.
func (c *Client) Commit(ctx context.Context, request *api.CommitRequest) (*api.CommitResponse, error) {
	if request.IdempotencyKey == "" { // in the order of time, so that the writer finds its place in memory
		request.IdempotencyKey = fmt.Sprintf("~%x-%s", time.Now().UnixMilli(), strings.ToLower(rand.Text()[:12]))
	}
	sent, notices, err := c.uploadPaths(ctx, request)
	if err != nil {
		return nil, err
	}
	if encoded, err := proto.Marshal(sent); err != nil {
		return nil, fault.Usage.Errorf("the request has text that is not UTF-8")
	} else if size := len(encoded); size > api.MaxCommitBytes {
		return nil, fault.Invalid.Errorf("the request has %d bytes, over the limit of 64 MiB for one commit; split it, or upload the files that it holds", size)
	}
	response, err := call(ctx, c, c.service.Commit, sent)
	if dial, ok := errors.AsType[*net.OpError](err); IsUnknown(err) || errors.Is(err, errUnanswered) && (!ok || dial.Op != "dial") {
		return nil, fault.Unknown.Errorf("%w; to find out, retry with ‹idempotency_key› %q", err, request.IdempotencyKey)
	} else if err != nil {
		return nil, err
	}
	response.Notices = append(notices, response.Notices...)
	return response, nil
}

// Collect deletes what no kept snapshot needs.
func (c *Client) Collect(ctx context.Context, request *api.CollectRequest) (*api.CollectResponse, error) {
	return call(ctx, c, c.service.Collect, request)
}

// Import brings over a DuckLake's snapshots. The writer must be on this machine.
func (c *Client) Import(ctx context.Context, request *api.ImportRequest) (*api.ImportResponse, error) {
	return call(ctx, c, c.service.Import, request)
}

// call makes a call that may take long, and gives it up if the writer stops answering altogether.
func call[Request, Response any](ctx context.Context, c *Client, method func(context.Context, *connect.Request[Request]) (*connect.Response[Response], error), message *Request) (*Response, error) {
	request, job := connect.NewRequest(message), rand.Text()
	request.Header().Set(api.JobHeader, job)
	ctx, stop := c.watch(ctx, job)
	defer stop()
	response, err := method(ctx, request)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return response.Msg, nil
}

// silence is how long a writer may fail to answer Status before a call to it is given up.
const silence = 30 * time.Second

// watch polls the writer, for the progress of a job and for signs of life.
func (c *Client) watch(ctx context.Context, job string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	interval, done := 5*time.Second, make(chan struct{})
	if c.options.Progress != nil {
		interval = 200 * time.Millisecond
	}
	timer := time.AfterFunc(interval, func() {
		defer close(done)
		for ticker := time.Tick(interval); ctx.Err() == nil; {
			poll, cancelPoll := context.WithTimeout(ctx, silence)
			status, _ := c.Status(poll) // a writer that is stopping refuses this, and still finishes the call
			if errors.Is(poll.Err(), context.DeadlineExceeded) {
				cancel(fmt.Errorf("it has been silent for %s", silence))
			}
			cancelPoll()
			for _, running := range status.GetJobs() {
				if running.Id == job && running.Total > 0 && c.options.Progress != nil {
					c.options.Progress(running.Step, running.Done, running.Total)
				}
			}
			select {
			case <-ticker:
			case <-ctx.Done():
			}
		}
	})
	return ctx, func() {
		if cancel(nil); !timer.Stop() {
			<-done
		}
	}
}
