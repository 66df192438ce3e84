package telemetry

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func bind(t *testing.T) *Server {
	t.Helper()
	s, err := Bind(t.Context(), "127.0.0.1:0")
	assert.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestMetrics(t *testing.T) {
	durations := Durations("commit_seconds", "Commits.")
	durations.WithLabelValues("ok").Observe(0.0007)
	samples := func(sample Sample) {
		sample("reads_total", "Reads.", 3, "root", "a", "from", "disk")
		sample("reads_total", "Reads.", 4, "root", "b\xff", "from", "disk")
		sample("lag", "Lag.", 0.5)
	}
	s := bind(t)
	s.Serve(samples, nil, durations)

	response, err := http.Get("http://" + s.listener.Addr().String() + "/metrics")
	assert.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	assert.NoError(t, err)

	for _, line := range []string{
		`# TYPE rlfs_reads_total counter`,
		`rlfs_reads_total{from="disk",root="a"} 3`,
		`rlfs_reads_total{from="disk",root="b?"} 4`,
		`# TYPE rlfs_lag gauge`,
		`rlfs_lag 0.5`,
		`rlfs_commit_seconds_bucket{outcome="ok",le="0.0005"} 0`,
		`rlfs_commit_seconds_bucket{outcome="ok",le="0.001"} 1`,
	} {
		if !strings.Contains(string(body), line+"\n") {
			t.Errorf("there is no line %s", line)
		}
	}
}

func TestHealth(t *testing.T) {
	for _, test := range []struct {
		health error
		status int
		body   string
	}{
		{nil, http.StatusOK, "ok\n"},
		{errors.New("the store is down"), http.StatusServiceUnavailable, "the store is down\n"},
	} {
		s := bind(t)
		s.Serve(func(Sample) {}, func(context.Context) error { return test.health })

		got := httptest.NewRecorder()
		s.http.Handler.ServeHTTP(got, httptest.NewRequest(http.MethodGet, "/healthz", nil))
		if got.Code != test.status || got.Body.String() != test.body {
			t.Errorf("got %d %q, want %d %q", got.Code, got.Body, test.status, test.body)
		}
	}
}

func TestNoAddressMeansNoServer(t *testing.T) {
	s, err := Bind(t.Context(), "")
	if s != nil || err != nil {
		t.Fatalf("got %v, %v", s, err)
	}
	s.Serve(nil, nil)
	s.Close()
}

func TestATakenAddressNamesTheOption(t *testing.T) {
	_, err := Bind(t.Context(), bind(t).listener.Addr().String())
	if err == nil || !strings.HasPrefix(err.Error(), "‹metrics›: ") {
		t.Errorf("got %v", err)
	}
}
