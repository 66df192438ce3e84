package icebergrest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// assumedLife is for credentials whose expiry the catalog does not tell. It is the shortest that AWS allows.
const assumedLife = 15 * time.Minute

// lease keeps the credentials of one table fresh. Reads renew it, so it needs no looks, and costs nothing while there are no reads.
type lease struct {
	table       *table
	whereabouts whereabouts
	places      []place

	// mu guards the rest. It is not held while the catalog is asked.
	mu     sync.Mutex
	offers offers
	// received is when the offers came, and tried when the last renewal ended, with failure.
	received, tried time.Time
	failure         error
	// renewing is closed when the renewal that is under way ends. It is nil if there is none.
	renewing chan struct{}
}

func newLease(t *table, result *loadResult) (*lease, error) {
	all := t.catalog.offersOf(result)
	places, err := t.catalog.placesOf(result, all)
	if err != nil {
		return nil, err
	}
	return &lease{table: t, whereabouts: result.whereabouts, places: places, offers: all, received: time.Now().Round(0)}, nil
}

// open allows the table's places, and returns its own folder.
func (l *lease) open(ctx context.Context) (store.Location, error) {
	l.allow()

	folder, err := l.table.catalog.access.Folder(ctx, l.places[0].location)
	if err != nil {
		return store.Location{}, err
	}
	return folder.Location, nil
}

// allow is repeated at each look. If tables share a folder and one is dropped, another then takes the folder over.
func (l *lease) allow() {
	for _, p := range l.places {
		if !p.location.IsLocal() {
			l.table.catalog.access.Places.AllowVended(p.location, vendor{lease: l, place: p})
		}
	}
}

// vendor is the store.Vendor of one place.
type vendor struct {
	lease *lease
	place place
}

func (v vendor) Credentials(ctx context.Context, object string) (store.Credentials, error) {
	found, renewAt := v.find(object)
	if found.isNone() { // so those of the environment are used, if they may be
		return store.Credentials{}, v.place.ambientRefusal
	}
	if isDue(found.expiry) {
		return v.renewed(ctx, object)
	}

	if isDue(renewAt) {
		v.lease.startRenewal()
	}
	return found.credentials, nil
}

func (v vendor) Replace(ctx context.Context, object string, denied store.Credentials) (store.Credentials, error) {
	found, _ := v.find(object)
	if found.isNone() || found.credentials != denied {
		return v.Credentials(ctx, object)
	}
	return v.renewed(ctx, object)
}

// find also returns when to renew the credentials.
func (v vendor) find(object string) (vended, time.Time) {
	l := v.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.offers.find(v.place.site, object)
	if found.expiry.IsZero() {
		return found, renewalTime(l.received, l.received.Add(assumedLife))
	}
	return found, renewalTime(l.received, found.expiry)
}

// renewed waits for a renewal. It returns even credentials that seem to have expired, since this machine's clock may be wrong.
func (v vendor) renewed(ctx context.Context, object string) (store.Credentials, error) {
	if err := v.lease.awaitRenewal(ctx); err != nil {
		return store.Credentials{}, err
	}
	found, _ := v.find(object)
	if found.isNone() {
		return store.Credentials{}, v.place.ambientRefusal
	}
	return found.credentials, nil
}

func (l *lease) awaitRenewal(ctx context.Context) error {
	done := l.startRenewal()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
			return l.explain(unreachable(context.Cause(ctx)))
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// startRenewal returns nil if the last renewal has only just ended.
func (l *lease) startRenewal() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewing == nil && time.Since(l.tried) >= shortestRenewal {
		l.renewing = make(chan struct{})
		go l.renew()
	}
	return l.renewing
}

func (l *lease) renew() {
	fresh, err := l.fetchOffers()

	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.renewing)
	l.renewing = nil
	l.tried = time.Now()
	if err != nil {
		l.failure = l.explain(err)
		return
	}
	l.failure = nil
	l.offers = fresh
	l.received = time.Now().Round(0)
}

// fetchOffers loads the table, which every catalog can do. It sends no ETag, since a reply of 304 has no credentials.
func (l *lease) fetchOffers() (offers, error) {
	c := l.table.catalog
	result, err := l.table.fetch(c.life, request{url: l.table.url, query: withoutHistory(), header: askingForCredentials()})
	if err != nil {
		return nil, err
	}
	if result.whereabouts.Location != l.whereabouts.Location {
		return nil, errors.New("the table has been moved or replaced")
	}
	return c.offersOf(result), nil
}

// explain gives a failure one of a vendor's two kinds, so that a table that is gone never reads as a file that is.
func (l *lease) explain(err error) error {
	what := fmt.Sprintf("renew the credentials for %s from %s", l.table.name, l.table.catalog.shown)
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrDenied) {
		return fmt.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%w: %s: %v", store.ErrDenied, what, err)
}
