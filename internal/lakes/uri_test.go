package lakes_test

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func TestParseURI(t *testing.T) {
	table := assert.Must(store.Parse("s3://lake/table?region=eu-west-1"))
	for text, want := range map[string]string{
		"/nowhere/a b":                "/nowhere/a b",
		"file:/nowhere/a%20b":         "/nowhere/a%20b",
		"file:///nowhere/a":           "/nowhere/a",
		"FILE://localhost/nowhere/a/": "/nowhere/a",
		"s3://bucket":                 "s3://bucket?region=eu-west-1",
		"s3a://bucket/a%20b/c#d":      "s3://bucket/a%20b/c#d?region=eu-west-1",
		"s3n://bucket/a/":             "s3://bucket/a?region=eu-west-1",
		"gcs://bucket/a":              "gs://bucket/a",
		"az://box/a":                  "azblob://box/a",

		"abfss://box@account.dfs.core.windows.net/a/b":  "azblob://box/a/b",
		"wasbs://box@account.blob.core.windows.net/a@b": "azblob://box/a@b",
	} {
		assert.Equal(t, text, assert.Must(lakes.ParseURI(text, table)).URL(), want)
	}
}

func TestAURIHasNoSettings(t *testing.T) {
	location := assert.Must(lakes.ParseURI("s3://bucket/a?region=b", store.Location{}))

	_, key := location.Top()
	assert.Equal(t, "the key", key, "a?region=b")
}

func TestURIsThatAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "a/b", "file:a", "file://elsewhere/a", "file://localhost.example/a", "hdfs://node/a", "dbfs:/a", "s3:/a", "s3://",
		"s3://bucket?region=b/a", "s3://bucket/a//b", "s3://bucket/../b", "s3n://key:secret@bucket/a", "s3n://key:secret/x@bucket/a", "/a\x00",
	} {
		_, err := lakes.ParseURI(text, store.Location{})
		if !fault.Invalid.Is(err) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
