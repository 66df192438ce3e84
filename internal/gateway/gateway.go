// Package gateway serves a vfs.Tree as a read-only S3 bucket, and as pages for a browser. It knows nothing of lakes.
//
// It keeps no state that a client depends on. An ETag follows from a file's name or its bytes, and a listing's token
// carries the state of the tree that it shows. So any number of gateways can stand behind one address.
package gateway

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/internal/vfs"
)

// Options configure a Gateway.
type Options struct {
	// Bucket has passed CheckBucket.
	Bucket string
	// Keys are those that may read. Unless Anonymous is set, nobody else can.
	Keys      Keys
	Anonymous bool
	// Memory is the whole process's budget, of which the gateway takes a share.
	Memory int64
	// Reword, if set, is applied to the messages of errors.
	Reword fault.Replacer
}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

// CheckBucket refuses a name that S3's clients would.
func CheckBucket(name string) error {
	if !bucketName.MatchString(name) {
		return fault.Usage.Errorf("‹bucket› %q is no bucket's name; give 3 to 63 small letters, digits, dots and dashes", name)
	}
	return nil
}

// BaseOf is where a bucket's clients find the top of the tree.
func BaseOf(bucket string) vfs.Base { return vfs.Base("s3://" + bucket) }

// Gateway is an http.Handler.
type Gateway struct {
	tree    *vfs.Tree
	options Options
	// texts has those that were last rendered, since a client asks for one many times, a range at a time.
	texts *memo.Cache[textKey, vfs.Content]
	// seats bounds the requests that are being answered, each of which holds one step of a file.
	seats *semaphore.Weighted

	durations         *prometheus.HistogramVec
	active, sentBytes atomic.Int64
}

const (
	// step is how much of a file is read before it is sent. It is all that a slow client keeps in memory.
	step = 64 << 10
	// stepPatience is how long a client may take over one step, or over an answer that is no file.
	stepPatience = time.Minute
)

// New serves a tree.
func New(tree *vfs.Tree, options Options) *Gateway {
	return &Gateway{
		tree:      tree,
		options:   options,
		texts:     memo.New[textKey, vfs.Content](options.Memory / 32),
		seats:     semaphore.NewWeighted(options.Memory / 8 / step),
		durations: telemetry.Durations("gateway_request_seconds", "How long the gateway's requests took, by their status."),
	}
}

// Collector has the durations of requests.
func (g *Gateway) Collector() prometheus.Collector { return g.durations }

// Sample reports the gateway's other metrics.
func (g *Gateway) Sample(sample telemetry.Sample) {
	sample("gateway_requests_active", "The requests that are being answered.", float64(g.active.Load()))
	sample("gateway_sent_bytes_total", "The bytes of answers' bodies.", float64(g.sentBytes.Load()))
}

// exchange is one request and its answer.
type exchange struct {
	*Gateway
	request *http.Request
	reply   *reply
	// bucket and key are the two parts of the request's path.
	bucket, key string
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Gateway: g, request: r, reply: newReply(w, &g.sentBytes)}
	x.bucket, x.key, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")

	began := time.Now()
	defer func() { g.durations.WithLabelValues(strconv.Itoa(x.reply.status)).Observe(time.Since(began).Seconds()) }()
	if err := x.answer(caller.OnBehalfOf(r.Context(), programOf(r))); err != nil {
		x.refuse(err)
	}
	x.reply.begin()
}

// programOf tells clients apart as well as a request can, so that the prefetcher learns what each of them reads.
func programOf(r *http.Request) uint64 {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return xxhash.Sum64String(cmp.Or(r.Header.Get("X-Forwarded-For"), host) + " " + r.UserAgent())
}

func (x *exchange) answer(ctx context.Context) error {
	if x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
		return errReadOnly
	}
	if err := x.authenticate(ctx); err != nil {
		return err
	}

	if err := x.takeSeat(ctx); err != nil {
		return err
	}
	defer x.leaveSeat()
	return x.route(ctx)
}

func (g *Gateway) takeSeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.tree.Timeout()/4)
	defer cancel()
	if err := g.seats.Acquire(ctx, 1); err != nil {
		return errBusy
	}
	g.active.Add(1)
	return nil
}

func (g *Gateway) leaveSeat() {
	g.active.Add(-1)
	g.seats.Release(1)
}

func (x *exchange) route(ctx context.Context) error {
	isFolder := x.key == "" || strings.HasSuffix(x.key, "/")
	switch {
	case x.bucket == "" && x.wantsPage():
		return x.redirect("./" + x.options.Bucket + "/")
	case x.bucket == "":
		return x.listBuckets()
	case x.bucket != x.options.Bucket:
		return errNoSuchBucket(x.options.Bucket)
	case isFolder && x.wantsPage():
		return x.showFolder(ctx)
	case x.key == "":
		return x.answerForBucket(ctx)
	default:
		return x.getObject(ctx)
	}
}
