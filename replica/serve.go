package replica

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"connectrpc.com/connect"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
)

// DefaultMaxRows is the limit on an answer's rows.
const DefaultMaxRows = 10_000

// maxRequest bounds the bytes of a query with its parameters.
const maxRequest = 4 << 20

// ServeOptions configure a query node.
type ServeOptions struct {
	// Socket is the path of the Unix socket; one in this user's runtime folder if empty.
	Socket string
	// Listen, if set, is a TCP address. It needs a TokenFile, and off loopback a certificate.
	Listen, TokenFile, CertFile, KeyFile string
	// Timeout and MaxRows bound every query; the roots' timeout and DefaultMaxRows if zero.
	Timeout time.Duration
	MaxRows int64
	// Metrics, if set, is the address for /metrics and /healthz.
	Metrics string
	// Reword, if set, is applied to the errors that clients are sent.
	Reword Replacer
	// Ready, if set, is called with the socket's path once queries are answered.
	Ready func(socket string)
}

// Replacer rewords a message. A *strings.Replacer is one.
type Replacer = fault.Replacer

// Serve answers api.QueryService until ctx ends.
func (p *Pool) Serve(ctx context.Context, options ServeOptions) error {
	options.Timeout = cmp.Or(options.Timeout, p.roots.Options.Timeout)
	options.MaxRows = cmp.Or(options.MaxRows, DefaultMaxRows)
	if options.Timeout < 0 || options.MaxRows < 0 {
		return fault.Usage.Errorf("‹query_timeout› and ‹max_rows› cannot be negative")
	}
	if _, err := p.open(); err != nil {
		return err
	}

	path, err := p.socketPath(options.Socket)
	if err != nil {
		return err
	}
	if socket.Answers(ctx, path) {
		return fault.Usage.Errorf("something listens on %s already; choose another path with ‹socket›", path)
	}

	metrics, err := telemetry.Bind(ctx, options.Metrics)
	if err != nil {
		return err
	}
	defer metrics.Close()

	server, err := socket.Bind(ctx, socket.Endpoint{
		Socket:    path,
		Listen:    options.Listen,
		TokenFile: options.TokenFile,
		CertFile:  options.CertFile,
		KeyFile:   options.KeyFile,
	})
	if err != nil {
		return err
	}
	defer func() {
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), options.Timeout)
		defer cancel()
		server.Close(draining)
	}()

	h := handler{pool: p, options: options, durations: telemetry.Durations("query_seconds", "How long queries took.")}
	if err := server.Serve(h.routes(), p.logger); err != nil {
		return err
	}
	metrics.Serve(h.sample, p.roots.Check, h.durations)

	p.logger.Info("queries are answered", "socket", server.Path(), "listen", server.Address())
	if options.Ready != nil {
		options.Ready(server.Path())
	}
	<-ctx.Done()
	return nil
}

// socketPath is the given path, or else one that is the same whenever these roots are served.
func (p *Pool) socketPath(given string) (string, error) {
	if given != "" {
		return given, nil
	}

	var identity strings.Builder
	for _, root := range p.roots.All() {
		identity.WriteString(root.Location().Identity())
	}
	return socket.RuntimePath(identity.String(), "-serve.sock")
}

// handler implements api.QueryService.
type handler struct {
	pool      *Pool
	options   ServeOptions
	durations *prometheus.HistogramVec
}

func (h handler) routes() *http.ServeMux {
	prefix, calls := api.NewQueryServiceHandler(h, socket.HandlerOptions(maxRequest))
	mux := http.NewServeMux()
	mux.Handle(prefix, socket.Impatient(calls))
	return mux
}

func (h handler) sample(sample telemetry.Sample) {
	h.pool.roots.Sample(sample)
	h.pool.Sample(sample)
}

// limits are those of the node, which a request can lower but not raise.
func (h handler) limits(request *api.QueryRequest) (timeout time.Duration, maxRows int64) {
	timeout = h.options.Timeout
	if wanted := request.Timeout.AsDuration(); wanted > 0 {
		timeout = min(timeout, wanted)
	}

	maxRows = h.options.MaxRows
	if request.MaxRows > 0 {
		maxRows = min(maxRows, request.MaxRows)
	}
	return timeout, maxRows
}

func (h handler) Query(ctx context.Context, r *connect.Request[api.QueryRequest]) (*connect.Response[api.QueryResponse], error) {
	start := time.Now()
	timeout, maxRows := h.limits(r.Msg)
	tooSlow := fmt.Errorf("the query took longer than %s: %w", timeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow)
	defer cancel()

	response, err := h.pool.Query(ctx, r.Msg.Sql, r.Msg.Parameters, maxRows)
	h.durations.WithLabelValues(socket.Outcome(err)).Observe(time.Since(start).Seconds())
	if err != nil {
		return nil, socket.ToWire(fault.Reword(h.options.Reword, err))
	}
	return connect.NewResponse(response), nil
}
