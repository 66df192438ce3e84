package icebergrest

import (
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAURLWithNoSecretIsShownAsItIs(t *testing.T) {
	for _, text := range []string{
		"iceberg+https://host",
		"iceberg+http://[::1]:8181/a%2Fb/",
		"iceberg+https://host/api?warehouse=s3://bucket/w&prefix=p&profile=eu_1",
		"iceberg+https://host?warehouse=abfss://box@account/w",
	} {
		assert.NoError(t, assert.ErrOf(parseAddress(text)))
		assert.Equal(t, "shown", Redact(text), text)
	}
}

func TestURLsThatAreRefusedShowNoSecret(t *testing.T) {
	for text, words := range map[string]string{
		"iceberg+https://me:hush@host/api":                   "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://hush@host":                          "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://me:hush/hush@host":                  "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://me:hush#hush@host":                  "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://me:hush?hush@host":                  "has the form",
		"iceberg+https://host?warehouse=W&token=hush":        "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://host?Credential=me:hush@hush":       "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://host?s3.secret-access-key=hush":     "set RLFS_ICEBERG_TOKEN",
		"iceberg+https://host?hush":                          "only the settings warehouse, prefix and profile",
		"iceberg+https://host?warehouse=W;token=hush":        "malformed",
		"iceberg+https://host?warehouse=W#access_token=hush": "has the form",
		"iceberg+https://host?profile=a-b":                   "only letters",
		"iceberg+ftp://host":                                 "has the form",
		"iceberg+https:///path":                              "has the form",
	} {
		_, err := parseAddress(text)
		assert.FailsAs(t, err, fault.ErrUsage, words)
		hides(t, err)
		hides(t, Redact(text))
	}
}

func TestAPrefixIsEscapedOnce(t *testing.T) {
	for prefix, want := range map[string]string{
		"":                       "",
		"/catalogs/1:a/":         "/catalogs/1:a",
		"main|lake":              "/main%7Clake",
		"arn%3Aaws%3Abucket%2Fb": "/arn%3Aaws%3Abucket%2Fb",
		"100% sure?":             "/100%25%20sure%3F",
	} {
		assert.Equal(t, prefix, prefixPath(prefix), want)
	}
}
