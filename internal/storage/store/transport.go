package store

import (
	"context"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pooledConnections = 256
	unsentBytes       = 256 << 10
)

// tuneTransport sets up the connections to any cloud.
func tuneTransport(transport *http.Transport) {
	// A parallel scan needs many idle connections; the SDKs keep two to ten.
	transport.MaxIdleConns = pooledConnections
	transport.MaxIdleConnsPerHost = pooledConnections
	transport.DisableCompression = true

	dialer := &net.Dialer{Timeout: 5 * time.Second, KeepAlive: 15 * time.Second, Control: limitUnsent}
	transport.DialContext = dialer.DialContext

	// Giving up on a request does not close an HTTP/2 connection, so without pings every retry goes down a dead one.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: stallTimeout, PingTimeout: stallTimeout / 2}
}

// limitUnsent keeps the kernel from taking megabytes of an upload at once, after which a slow link would look stalled.
func limitUnsent(_, _ string, connection syscall.RawConn) error {
	return connection.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentBytes) // some sandboxes lack it
	})
}

func newTransport() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	tuneTransport(transport)
	return progressTransport{transport}
}

// progressTransport counts an upload's bytes as they leave, since an SDK may read them long before.
type progressTransport struct{ http.RoundTripper }

func (t progressTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.RoundTripper.RoundTrip(withProgress(request))
}

func withProgress(request *http.Request) *http.Request {
	isSmall := request.ContentLength > 0 && request.ContentLength < progressStep
	if request.Body == nil || request.Body == http.NoBody || isSmall {
		return request
	}

	ctx := request.Context()
	counted := request.WithContext(ctx)
	counted.Body = progressReader{request.Body, ctx}
	if request.GetBody != nil {
		counted.GetBody = func() (io.ReadCloser, error) { return reopenWithProgress(ctx, request) }
	}
	return counted
}

func reopenWithProgress(ctx context.Context, request *http.Request) (io.ReadCloser, error) {
	body, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	return progressReader{body, ctx}, nil
}
