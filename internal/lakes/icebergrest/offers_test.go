package icebergrest

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func s3Keys(id string) properties {
	return properties{"s3.access-key-id": id, "s3.secret-access-key": "hush"}
}

func TestTheLongestPrefixGivesTheCredentials(t *testing.T) {
	c := &catalog{defaults: merge(s3Keys("default"), properties{"s3.session-token": "of the default"})}
	all := c.offersOf(&loadResult{StorageCredentials: []offer{
		{"s3a://b/t/", s3Keys("table")},
		{"s3://b/t/data", s3Keys("data")},
		{"s3://b/t/data/no-keys", properties{"client.region": "r"}},
		{"gs", properties{"gcs.oauth2.token": "hush"}},
	}})
	folder := assert.Must(parseSite("s3://b/t"))

	for object, want := range map[string]string{
		"s3://b/t/metadata/1":     "table ",
		"s3://b/t/data/1":         "data ",
		"s3://b/t/data/no-keys/1": "data ",
		"s3://b/t2/1":             "default of the default",
	} {
		found := all.find(folder, object).credentials
		assert.Equal(t, object, found.KeyID+" "+found.SessionToken, want)
	}
	assert.Equal(t, "the region", all.settingsFor(folder)["client.region"], "r")
}

func TestTheCredentialsOfEachCloud(t *testing.T) {
	config := merge(s3Keys("id"), properties{
		"s3.session-token":                                    "session",
		"s3.session-token-expires-at-ms":                      "1",
		"gcs.oauth2.token":                                    "bearer",
		"gcs.oauth2.token-expires-at":                         "2",
		"adls.sas-token.a.dfs.core.windows.net":               "sig=a",
		"adls.sas-token-expires-at-ms.a.dfs.core.windows.net": "3",
		"adls.sas-token.b":                                    "sig=b",
	})
	for location, want := range map[string]vended{
		"s3://b/t":                             {store.Credentials{KeyID: "id", Secret: "hush", SessionToken: "session"}, time.UnixMilli(1)},
		"gs://b/t":                             {store.Credentials{Token: "bearer"}, time.UnixMilli(2)},
		"abfss://box@a.dfs.core.windows.net/t": {store.Credentials{Token: "sig=a"}, time.UnixMilli(3)},
		"abfss://box@b.dfs.core.windows.net/t": {credentials: store.Credentials{Token: "sig=b"}},
		"abfss://box@c.dfs.core.windows.net/t": {},
	} {
		assert.Equal(t, location, config.vendedFor(assert.Must(parseSite(location))), want)
	}
}
