package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

func openGCS(ctx context.Context, location Location) (*blob.Bucket, error) {
	settings := location.settings()
	anonymous := settings.Get("anonymous") == "true" || os.Getenv("STORAGE_EMULATOR_HOST") != ""
	options := []option.ClientOption{storage.WithJSONReads(), option.WithTelemetryDisabled()}
	for name := range settings {
		switch name {
		case "endpoint":
			options = append(options, option.WithEndpoint(settings.Get(name)+"/storage/v1/"))
		case "anonymous":
		default:
			return nil, fmt.Errorf("unknown setting %q; gs:// takes endpoint and anonymous", name)
		}
	}
	client := &http.Client{Transport: newTransport()}
	ctx = context.WithoutCancel(ctx) // the token source keeps it for its refreshes
	if !anonymous {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDenied, err)
		}
		client.Transport = &oauth2.Transport{Base: client.Transport, Source: credentials.TokenSource}
	}
	gcs, err := storage.NewClient(ctx, append(options, option.WithHTTPClient(client))...)
	if err != nil {
		return nil, err
	}
	gcs.SetRetry(storage.WithPolicy(storage.RetryNever))
	return gcsblob.OpenBucket(ctx, nil, location.bucket, &gcsblob.Options{Client: gcs})
}

type gcsCloud struct{}

func (gcsCloud) kind(err error) error {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return ErrNoRoot
	}
	if errors.Is(err, storage.ErrObjectNotExist) {
		return ErrNotFound
	}
	if api, ok := errors.AsType[*googleapi.Error](err); ok {
		return kindOfStatus(api.Code)
	}
	if token, ok := errors.AsType[*oauth2.RetrieveError](err); ok && token.Response.StatusCode < http.StatusInternalServerError {
		return ErrDenied
	}
	return ErrUnavailable
}

func (gcsCloud) startAfter(as func(any) bool, key string) {
	var query *storage.Query
	if as(&query) {
		query.StartOffset = key
	}
}

func (gcsCloud) readVersion(reader *blob.Reader) string {
	var gcs *storage.Reader
	if !reader.As(&gcs) {
		return ""
	}
	return strconv.FormatInt(gcs.Attrs.Generation, 10)
}

func (gcsCloud) listedVersion(object *blob.ListObject) string {
	var attrs storage.ObjectAttrs
	object.As(&attrs)
	return strconv.FormatInt(attrs.Generation, 10)
}
