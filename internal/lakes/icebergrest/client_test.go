package icebergrest

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func hangingUp(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

func stalling(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return true
}

func breakingOff(w http.ResponseWriter, r *http.Request) bool {
	if r.Method == http.MethodHead {
		return hangingUp(w, r)
	}
	w.Header().Set("Content-Length", "100")
	return answering(http.StatusOK, `{"namespaces": []}`)(w, r)
}

func TestAFailureIsNeitherAbsenceNorDamage(t *testing.T) {
	for name, test := range map[string]struct {
		fault interceptor
		kind  error
		words string
	}{
		"401":           {refusing(401, "NotAuthorizedException"), store.ErrDenied, "set RLFS_ICEBERG_TOKEN"},
		"403":           {refusing(403, "ForbiddenException"), store.ErrDenied, "403 (ForbiddenException no)"},
		"419":           {refusing(419, "AuthenticationTimeoutException"), store.ErrDenied, "419"},
		"429":           {answering(429, ""), store.ErrUnavailable, "unavailable"},
		"500":           {refusing(500, "NoSuchTableException"), store.ErrUnavailable, "unavailable"},
		"503":           {answering(503, "<html>"), store.ErrUnavailable, "the catalog is unavailable"},
		"a proxy's 404": {answering(404, "no route"), errRefused, "404"},
		"no warehouse":  {refusing(404, "NoSuchWarehouseException"), errRefused, "404"},
		"a hang-up":     {hangingUp, store.ErrUnavailable, "unavailable"},
		"a stall":       {stalling, store.ErrUnavailable, "it sent nothing for"},
		"half a reply":  {breakingOff, store.ErrUnavailable, "unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serverWithOrders(t, rig.RESTOptions{})
			c := connect(t, server)
			if errors.Is(test.kind, store.ErrUnavailable) {
				c.losePatience()
			}
			server.Intercept(test.fault)

			for _, err := range []error{
				assert.ErrOf(c.Schemas(t.Context())),
				assert.ErrOf(c.FindSchema(t.Context(), "sales")),
				assert.ErrOf(c.Tables(t.Context(), "sales")),
				assert.ErrOf(c.FindTable(t.Context(), orders)),
				loadOnce(t, c, orders),
			} {
				assert.Equal(t, "the kind", fault.KindOf(err), fault.Failed)
				assert.FailsAs(t, err, test.kind, test.words)
				assert.Fails(t, err, server.Source)
			}
		})
	}
}

func TestAFailureThatPassesIsNotSeen(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)
	faults := []interceptor{answering(503, ""), answering(429, ""), breakingOff}
	var turn atomic.Int64
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		i := int(turn.Add(1)) - 1
		return i < len(faults) && faults[i](w, r)
	})

	assert.Equal(t, "the tables", assert.Must(c.Tables(t.Context(), "sales")), []string{"orders"})
	assert.Equal(t, "the requests", len(server.Take()), 4)
}

func TestACatalogThatAsksForALongPauseIsLeftAlone(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Retry-After", "3600")
		return answering(429, "")(w, r)
	})

	assert.FailsAs(t, loadOnce(t, c, orders), store.ErrUnavailable, "it answered 429; it limits the rate")
	assert.Equal(t, "the requests", len(server.Take()), 1)
}

func TestRepliesAreBounded(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{PageSize: 1})
	for _, name := range strings.Fields("a b c d e") {
		server.Put("{}", "sales", name)
	}
	c := connect(t, server)
	c.maxReply = 200

	assert.FailsAs(t, loadOnce(t, c, orders), fault.ErrInvalid, "more than 200 B")
	assert.FailsAs(t, assert.ErrOf(c.Tables(t.Context(), "sales")), fault.ErrInvalid, "raise ‹memory›")
}

func TestAnUnknownCertificateIsRefusedAtOnce(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	assert.Fails(t, assert.ErrOf(tryConnect(t, "iceberg+"+server.URL)), "set SSL_CERT_FILE")
}
