package rig

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
)

// Gateway is a running rlfs gateway.
type Gateway struct {
	*Process
	Endpoint string
}

// StartGateway serves roots, with any flags, as a bucket like those of the rig's other servers. It returns once that answers.
func (m *Machine) StartGateway(args ...string) *Gateway {
	m.T.Helper()
	keys := m.Write("gateway-keys", AccessKey+" "+SecretKey+"\n")
	own := []string{"gateway", "--listen", "127.0.0.1:0", "--keys-file", keys, "--bucket", BucketName, "--cache-dir", TempDir(m.T)}

	process := m.Start(append(own, args...)...)
	return &Gateway{Process: process, Endpoint: process.AwaitSocket()}
}

// HTTPFS is the SQL with which DuckDB's command line reads the bucket at an endpoint.
func HTTPFS(endpoint string) string {
	return fmt.Sprintf("SET autoinstall_known_extensions = false; LOAD httpfs; "+
		"CREATE SECRET (TYPE s3, KEY_ID '%s', SECRET '%s', ENDPOINT '%s', URL_STYLE 'path', USE_SSL false, REGION 'us-east-1');",
		AccessKey, SecretKey, strings.TrimPrefix(endpoint, "http://"))
}

// Balancer sends each request to the next of some gateways, and to the one after if that gives no answer.
type Balancer struct {
	Endpoint string
	// Answered counts each gateway's answers.
	Answered []atomic.Int64

	hosts []string
	turn  atomic.Int64
}

// Balance starts a balancer.
func Balance(t T, gateways ...*Gateway) *Balancer {
	b := &Balancer{Answered: make([]atomic.Int64, len(gateways))}
	for _, gateway := range gateways {
		b.hosts = append(b.hosts, strings.TrimPrefix(gateway.Endpoint, "http://"))
	}

	keepHost := func(r *httputil.ProxyRequest) { r.Out.URL.Scheme = "http" } // since the client has signed it
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: keepHost, Transport: b, ErrorLog: log.New(io.Discard, "", 0)})
	t.Cleanup(server.Close)
	b.Endpoint = server.URL
	return b
}

// RoundTrip is http.RoundTripper's.
func (b *Balancer) RoundTrip(r *http.Request) (response *http.Response, err error) {
	first := int(b.turn.Add(1))
	for try := range b.hosts {
		at := (first + try) % len(b.hosts)
		sent := r.Clone(r.Context())
		sent.URL.Host = b.hosts[at]

		response, err = plainTransport.RoundTrip(sent)
		if err == nil {
			b.Answered[at].Add(1)
			return response, nil
		}
	}
	return nil, err
}

var plainTransport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
