package locate_test

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/test/assert"
)

func TestIsAddress(t *testing.T) {
	for text, want := range map[string]bool{
		"ducklake:a.ducklake":            true,
		"ducklake:postgres:dbname=lake":  true,
		"iceberg+https://host/api":       true,
		"iceberg+http://host:8181":       true,
		"postgres:dbname=lake":           true,
		"a.ducklake":                     false,
		"./ducklake:a":                   false,
		"iceberg+backup/events":          false,
		"s3://bucket/events?region=west": false,
	} {
		assert.Equal(t, text, locate.IsAddress(text), want)
	}
}

func TestAbsolute(t *testing.T) {
	for text, want := range map[string]string{
		"events/":                       "/home/events",
		"../events":                     "/events",
		"/data/events":                  "/data/events",
		"file://events":                 "/home/events",
		"ducklake:a.ducklake":           "ducklake:/home/a.ducklake",
		"ducklake:sqlite:a.db":          "ducklake:sqlite:/home/a.db",
		"ducklake:sqlite:/a.db":         "ducklake:sqlite:/a.db",
		"ducklake:s3://b/a.ducklake":    "ducklake:s3://b/a.ducklake",
		"ducklake:postgres:dbname=lake": "ducklake:postgres:dbname=lake",
		"iceberg+https://h?warehouse=w": "iceberg+https://h?warehouse=w",
		"s3://b/events?region=west":     "s3://b/events?region=west",
		"":                              "",
	} {
		assert.Equal(t, text, assert.Must(locate.Absolute(text, "/home")), want)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"what?/me@home": "what?/me@home",
		"s3://b/me@home?endpoint=http://me:secret@host":  "s3://b/me@home",
		"s3://key:secret@b/t":                            "s3://b/t",
		"s3://key:sec/ret@b/t":                           "s3://b/t",
		"ducklake:s3://b/a.ducklake?region=west":         "ducklake:s3://b/a.ducklake",
		"iceberg+https://me:secret@host:8181/a?token=hi": "iceberg+https://host:8181/a",
		"iceberg+https://me:se?cret@host/a":              "iceberg+https://host/a",
		"iceberg+https://me:secret@host/a?token=a@b":     "iceberg+https://host/a",
		"iceberg+https://host:8181?token=a@secret":       "iceberg+https://host:8181",
	} {
		assert.Equal(t, text, locate.Redact(text), want)
	}
}

func TestNoPasswordOfAServerIsShown(t *testing.T) {
	for _, text := range []string{
		"ducklake:postgres:dbname=sales password=secret",
		"ducklake:postgres:password='a dbname=secret' dbname=sales",
		"ducklake:Postgres:postgresql://me:secret@host/sales?password=secret",
		"ducklake:postgress:dbname=sales password=secret",
		"postgres:dbname=sales password=secret",
		"ducklake:password=secret dbname=sales",
		"password=secret dbname=sales",
	} {
		absolute := assert.Must(locate.Absolute(text, "/home"))
		shown := locate.Redact(text) + " " + locate.Name(text) + " " + locate.Redact(absolute)
		assert.Equal(t, shown+" has the password", strings.Contains(shown, "secret"), false)
	}
}

func TestName(t *testing.T) {
	for text, want := range map[string]string{
		"/data/events/":                           "events",
		"/data/my events (old)":                   "my_events_old_",
		"/data/.events":                           "events",
		"/data/東京":                                "lake",
		"s3://bucket?region=a/b":                  "bucket",
		"s3://b/events/metadata/v3.metadata.json": "events",
		"ducklake:postgres:host=db dbname=sales":  "sales",
		"ducklake:postgres:postgresql://me:secret@db/sales?sslmode=require": "sales",
		"/data/sales.ducklake":                           "sales",
		"ducklake:sqlite:/data/sales.db":                 "sales",
		"iceberg+https://me:secret@host.example:8181/a":  "host.example",
		"iceberg+https://host/a?warehouse=s3://b/sales/": "sales",
	} {
		assert.Equal(t, text, locate.Name(text), want)
	}
}
