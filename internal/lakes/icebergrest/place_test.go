package icebergrest

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

const (
	here      = "iceberg+http://127.0.0.1:1"
	elsewhere = "iceberg+https://catalog.invalid"
)

// unconnected is a catalog that has no client, so that it can only decide.
func unconnected(t testing.TB, source string, allowed ...string) *catalog {
	return &catalog{access: lakestest.NewAccess(t, allowed...).Access, address: assert.Must(parseAddress(source))}
}

func TestHowFarACatalogIsTrusted(t *testing.T) {
	const (
		anyKeys    = "any credentials"
		onlyVended = "only vended credentials"
		inS3       = "s3://b/t"
		inGCS      = "gs://b/t"
	)
	s3At := func(endpoint string) properties { return properties{"s3.endpoint": endpoint} }
	t.Setenv("AWS_ENDPOINT_URL", "http://mine.invalid")

	for _, test := range []struct {
		source, location string
		config           properties
		url, trust       string
	}{
		{here, "file:/nowhere/t", nil, "/nowhere/t", anyKeys},
		{elsewhere, inS3, properties{"client.region": "eu-west-1"}, "s3://b/t?region=eu-west-1", anyKeys},
		{elsewhere, inS3, s3At("https://s3.eu-west-1.amazonaws.com"), "s3://b/t?endpoint=https://s3.eu-west-1.amazonaws.com", anyKeys},
		{elsewhere, inS3, s3At("http://mine.invalid/"), "s3://b/t?endpoint=http://mine.invalid&use_path_style=true", anyKeys},
		{here, inS3, s3At("http://localhost:2"), "s3://b/t?endpoint=http://localhost:2&use_path_style=true", anyKeys},
		{elsewhere, inS3, s3At("https://s3.invalid"), "s3://b/t?endpoint=https://s3.invalid&use_path_style=true", onlyVended},
		{elsewhere, inS3, properties{"s3.endpoint": "https://s3.invalid", "s3.path-style-access": "false"}, "s3://b/t?endpoint=https://s3.invalid", onlyVended},
		{elsewhere, inGCS, properties{"gcs.user-project": "p"}, "gs://b/t?user_project=p", anyKeys},
		{here, inGCS, properties{"gcs.service.host": "http://localhost:2"}, "gs://b/t?endpoint=http://localhost:2", onlyVended},
		{elsewhere, "abfss://b@acct.dfs.core.windows.net/t", nil, "azblob://b/t?storage_account=acct", anyKeys},
		{elsewhere, "abfss://b@acct.dfs.other.invalid/t", nil, "azblob://b/t?domain=blob.other.invalid&storage_account=acct", onlyVended},
	} {
		p, err := unconnected(t, test.source).placeOf(test.location, offers{{Config: test.config}})
		assert.NoError(t, err)
		trust := anyKeys
		if p.ambientRefusal != nil {
			trust = onlyVended
		}
		assert.Equal(t, fmt.Sprint(test), p.location.URL()+" with "+trust, test.url+" with "+test.trust)
	}
}

func TestWhatACatalogMayNotNameTheUserCanAllow(t *testing.T) {
	for _, test := range []struct{ source, location, endpoint, words, allow string }{
		{elsewhere, "file:///nowhere/t", "", "on this one", "/nowhere/t"},
		{elsewhere, "s3://b/t", "https://localhost:2", "on this one", "s3://b?endpoint=https://localhost:2&use_path_style=true"},
		{here, "s3://b/t", "http://s3.invalid", "plain HTTP", "s3://b?endpoint=http://s3.invalid&use_path_style=true"},
		{elsewhere, "s3://b/t", "https://s3.invalid", "does not send your own", "s3://b?endpoint=https://s3.invalid&use_path_style=true"},
	} {
		all := offers{{Config: properties{"s3.endpoint": test.endpoint}}}
		p, err := unconnected(t, test.source).placeOf(test.location, all)
		if err == nil {
			err = p.ambientRefusal
		}
		assert.FailsAs(t, err, store.ErrDenied, test.words)
		assert.Fails(t, err, test.allow)

		p, err = unconnected(t, test.source, test.allow).placeOf(test.location, all)
		assert.NoError(t, err)
		assert.NoError(t, p.ambientRefusal)
	}
}

func TestOtherPlacesAreTakenOnlyIfTheUserAllowsThem(t *testing.T) {
	result := &loadResult{StorageCredentials: []offer{{Prefix: "s3://b"}, {Prefix: "s3://b/t/data"}, {Prefix: "s3://c/t"}, {Prefix: "s3://d/t"}, {Prefix: "s3"}}}
	result.whereabouts.Location = "s3://b/t"
	result.whereabouts.Properties.DataPath = "s3://b/data"
	c := unconnected(t, here, "s3://b", "s3://c?region=mine")

	var urls []string
	for _, p := range assert.Must(c.placesOf(result, c.offersOf(result))) {
		urls = append(urls, p.location.URL())
	}
	assert.Equal(t, "the places", urls, []string{"s3://b/t", "s3://b/data", "s3://c/t?region=mine"})
}
