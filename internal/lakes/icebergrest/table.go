package icebergrest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/rlfs/rlfs/internal/lakes/iceberg"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// table loads one table again and again. One load runs at a time.
type table struct {
	catalog *catalog
	name    names.Table
	url     string

	// The rest are from the last load that succeeded. Before that, lease is nil.
	last  iceberg.Loaded
	etag  string
	lease *lease
}

// loadResult is the catalog's reply to a load.
type loadResult struct {
	MetadataLocation   string `json:"metadata-location"`
	Metadata           json.RawMessage
	Config             properties
	StorageCredentials []offer `json:"storage-credentials"`

	whereabouts whereabouts
	etag        string
	isUnchanged bool
}

// whereabouts is the part of a table's metadata that says where its files are, and so which credentials it needs.
type whereabouts struct {
	UUID       string `json:"table-uuid"`
	Location   string
	Properties struct {
		DataPath     string `json:"write.data.path"`
		MetadataPath string `json:"write.metadata.path"`
	}
}

func (t *table) load(ctx context.Context) (iceberg.Loaded, error) {
	err := t.refresh(ctx)
	if isAbsence(err) {
		return iceberg.Loaded{}, t.catalog.noTable(t.name)
	}
	if err != nil {
		return iceberg.Loaded{}, fmt.Errorf("load the table %s from %s: %w", t.name, t.catalog.shown, err)
	}
	return t.last, nil
}

// refresh asks for credentials only when the table is new to it, since vending them is costly for a catalog.
func (t *table) refresh(ctx context.Context) error {
	if t.lease == nil {
		return t.loadAnew(ctx)
	}

	header := http.Header{}
	if t.etag != "" {
		header.Set("If-None-Match", t.etag)
	}
	result, err := t.fetch(ctx, request{url: t.url, header: header})
	if err != nil {
		return err
	}
	if result.isUnchanged {
		t.lease.allow()
		return nil
	}
	if result.whereabouts != t.lease.whereabouts {
		return t.loadAnew(ctx)
	}

	t.lease.allow()
	t.keep(result)
	return nil
}

func (t *table) loadAnew(ctx context.Context) error {
	result, err := t.fetch(ctx, request{url: t.url, header: askingForCredentials()})
	if hasStatus(err, http.StatusBadRequest) { // which is how some catalogs say that they cannot vend any
		result, err = t.fetch(ctx, request{url: t.url})
	}
	if err != nil {
		return err
	}
	granted, err := newLease(t, result)
	if err != nil {
		return err
	}
	folder, err := granted.open(ctx)
	if err != nil {
		return err
	}

	t.lease = granted
	t.last.Folder = folder
	t.keep(result)
	return nil
}

func (t *table) keep(result *loadResult) {
	t.last.Location = result.MetadataLocation
	t.last.Metadata = result.Metadata
	t.etag = result.etag
}

func askingForCredentials() http.Header {
	return http.Header{"X-Iceberg-Access-Delegation": {"vended-credentials"}}
}

// fetch changes nothing, so a lease may call it at any time.
func (t *table) fetch(ctx context.Context, r request) (*loadResult, error) {
	got, err := t.catalog.send(ctx, r)
	if err != nil {
		return nil, err
	}
	result := &loadResult{etag: got.etag, isUnchanged: got.isUnchanged}
	if got.isUnchanged {
		return result, nil
	}

	if err := got.decode(result); err != nil {
		return nil, err
	}
	if result.Metadata == nil {
		return nil, errors.New("the catalog's reply has no metadata")
	}
	err = json.Unmarshal(result.Metadata, &result.whereabouts)
	if err != nil || result.whereabouts.Location == "" {
		return nil, fault.Invalid.Errorf("its metadata is damaged: it does not say where the table is")
	}

	// Such a catalog may hide some of the table's files from this user.
	if t.catalog.settingsOf(result)["scan-planning-mode"] == "server" {
		return nil, fault.Invalid.Errorf("the catalog requires that it plans every scan itself (scan-planning-mode), which rlfs cannot do")
	}
	return result, nil
}

// settingsOf lays a table's own settings over the catalog's.
func (c *catalog) settingsOf(result *loadResult) properties {
	return merge(c.defaults, c.overrides, result.Config)
}
