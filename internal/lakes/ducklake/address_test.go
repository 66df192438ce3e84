package ducklake_test

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestRedact(t *testing.T) {
	const pg = "ducklake:postgres:"
	for address, want := range map[string]string{
		"/a/b c.ducklake":                     "/a/b c.ducklake",
		"ducklake:sqlite:a.db":                "ducklake:sqlite:a.db",
		"s3://b/a.ducklake?endpoint=http://h": "s3://b/a.ducklake?endpoint=http://h",

		pg + "dbname=d password=secret host=h":             pg + "dbname=d host=h",
		pg + `password = 'se\' host=cret' dbname='a b'`:    pg + "dbname='a b'",
		pg + `password=se\ cret sslpassword=secret user=u`: pg + "user=u",
		pg + "PASSWORD=secret metadata_schema=s":           pg + "metadata_schema=s",
		pg + "dbname=d password=":                          pg + "dbname=d",

		pg + "postgresql://u:secret@h:5432,[::1]/d":          pg + "postgresql://u@h:5432,[::1]/d",
		"ducklake:postgres://u@h/d?password=secret&port=1":   "ducklake:postgres://u@h/d?port=1",
		"ducklake:postgresql://h?user=u&pass%77ord=se&cret=": "ducklake:postgresql://h?user=u",

		"ducklake:mysql:db=d passwd=secret":  "ducklake:mysql:...",
		"ducklake:md:a?token=secret":         "ducklake:md:...",
		"ducklake:pg:db=d password=secret":   "ducklake:...",
		"ducklake:postgress://u:secret@h/d":  "ducklake:...",
		"ducklake:sqlite:s3://u:secret@h/db": "ducklake:sqlite:...",
	} {
		assert.Equal(t, address, ducklake.Redact(address), want)
		assert.Equal(t, "again, "+want, ducklake.Redact(want), want)
	}
}

// New makes no connection.
func TestABadAddressIsRefusedAndNotQuoted(t *testing.T) {
	for address, want := range map[string]string{
		"ducklake:postgres:password=my secret":                  "malformed",
		"ducklake:postgres:password='my secret":                 "malformed",
		"ducklake:postgres:user= password=secret":               "malformed",
		"ducklake:postgres:host=h;password=secret":              "malformed",
		"ducklake:postgres:dbname=postgres://u:secret@h":        "malformed",
		"ducklake:postgres:u:secret@h/d":                        "malformed",
		"ducklake:postgres://u:my@secret@h/d":                   "%40",
		"ducklake:postgres://u:12/secret@h/d":                   "%40",
		"ducklake:postgres://u:12?secret@h/d":                   "%40",
		"ducklake:postgres://u:secret/d":                        "%40",
		"ducklake:postgres://h/d password=secret":               "%40",
		"ducklake:postgres://u:secret%zz@h/d":                   "not one of PostgreSQL's",
		"ducklake:postgres:host=h port=x password='(`a secret'": "invalid port",
		"ducklake:mysql:password=secret":                        "not from mysql",
		"ducklake:pg:password=secret":                           "ducklake:postgres:DSN",
		"ducklake:sqlite:":                                      "lacks the path",
	} {
		_, err := ducklake.New(t.Context(), lakes.Access{}, address, "")
		assert.FailsAs(t, err, fault.ErrUsage, want)
		assert.Equal(t, "the password is in: "+err.Error(), strings.Contains(err.Error(), "secret"), false)
	}
}
