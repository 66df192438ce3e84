package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"cloud.google.com/go/storage"
	"golang.org/x/oauth2"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
)

type gcsCloud struct{ bucket *storage.BucketHandle }

func openGCS(ctx context.Context, location Location) (cloud, error) {
	settings := location.settings()
	for name := range settings {
		if name != "endpoint" && name != "anonymous" && name != "user_project" {
			return nil, fmt.Errorf("unknown setting %q; gs:// takes endpoint, anonymous and user_project", name)
		}
	}

	transport := newTransport()
	anonymous := settings.Get("anonymous") == "true" || os.Getenv("STORAGE_EMULATOR_HOST") != ""
	if !anonymous {
		signed, err := newTokenTransport(ctx, transport)
		if err != nil {
			return nil, err
		}
		transport = signed
	}
	return newGCSCloud(ctx, location, &http.Client{Transport: transport})
}

// newGCSCloud takes over an HTTP client that signs its requests.
func newGCSCloud(ctx context.Context, location Location, signing *http.Client) (cloud, error) {
	settings := location.settings()
	options := []option.ClientOption{storage.WithJSONReads(), option.WithTelemetryDisabled()}
	if settings.Has("endpoint") {
		options = append(options, option.WithEndpoint(settings.Get("endpoint")+"/storage/v1/"))
	}

	// Unless it is told that it need not, the SDK looks for credentials too, as far as the metadata server.
	options = append(options, option.WithoutAuthentication())
	signing.Transport = chunkTransport{asStoredTransport{signing.Transport}}
	options = append(options, option.WithHTTPClient(signing))
	client, err := storage.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, err
	}

	// RetryNever would still let the SDK repeat the chunks of an upload.
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithErrorFunc(func(error) bool { return false }))
	return gcsCloud{client.Bucket(location.bucket).UserProject(settings.Get("user_project"))}, nil
}

// asStoredTransport reads an object with Content-Encoding: gzip as it is stored, as on the other clouds. Otherwise GCS
// would unzip it, ignore the range, and send more bytes than its listing says. The SDK's ReadCompressed fails over JSON.
type asStoredTransport struct{ http.RoundTripper }

func (t asStoredTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	isDownload := request.URL.Query().Get("alt") == "media"
	if isDownload {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	return t.RoundTripper.RoundTrip(request)
}

var errTranscoded = fmt.Errorf("%w: it changed the object's Content-Encoding on the way; store the object without one", ErrRefused)

func (c gcsCloud) get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, Info, error) {
	reader, err := c.bucket.Object(name).NewRangeReader(ctx, offset, length)
	if err != nil {
		return nil, Info{}, err
	}

	attrs := reader.Attrs
	if attrs.Decompressed || attrs.Size < 0 {
		reader.Close()
		return nil, Info{}, errTranscoded
	}
	if attrs.StartOffset != offset {
		reader.Close()
		return nil, Info{}, errRangeIgnored
	}
	return reader, Info{Size: attrs.Size, Modified: attrs.LastModified, Version: strconv.FormatInt(attrs.Generation, 10)}, nil
}

func (c gcsCloud) list(ctx context.Context, request pageRequest) (page, error) {
	objects := c.bucket.Objects(ctx, &storage.Query{Prefix: request.prefix, StartOffset: request.from, Delimiter: request.delimiter()})
	var found []*storage.ObjectAttrs
	next, err := iterator.NewPager(objects, request.size, request.token).NextPage(&found)
	if err != nil {
		return page{}, err
	}

	listed := page{next: next}
	for _, object := range found {
		if object.Prefix != "" {
			listed.entries = append(listed.entries, folderEntry(object.Prefix))
			continue
		}
		info := Info{Key: object.Name, Size: object.Size, Modified: object.Updated, Version: strconv.FormatInt(object.Generation, 10)}
		listed.entries = append(listed.entries, entry{Info: info})
	}
	return listed, nil
}

func (c gcsCloud) put(ctx context.Context, name string, body *io.SectionReader, ifAbsent bool) (string, error) {
	object := c.bucket.Object(name)
	if ifAbsent {
		object = object.If(storage.Conditions{DoesNotExist: true})
	}
	return writeGCS(ctx, object, body, int(body.Size())+1) // what does not fill a chunk goes in one request
}

func (c gcsCloud) putInParts(ctx context.Context, name string, body *io.SectionReader, requests sender) error {
	_, err := writeGCS(withSender(ctx, requests), c.bucket.Object(name), body, partSize)
	return err
}

func writeGCS(ctx context.Context, object *storage.ObjectHandle, body *io.SectionReader, chunkSize int) (generation string, err error) {
	// A failed write is cancelled, since Close would store as much as had been written.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	writer := object.NewWriter(ctx)
	writer.ContentType = contentType
	writer.ChunkSize = chunkSize
	_, err = io.CopyN(writer, body, body.Size())
	if err != nil {
		return "", err
	}
	if err := writer.Close(); err != nil {
		return "", err
	}
	return strconv.FormatInt(writer.Attrs().Generation, 10), nil
}

func (c gcsCloud) remove(ctx context.Context, name, version string) error {
	object := c.bucket.Object(name)
	if version == "" {
		return object.Delete(ctx)
	}

	generation, err := strconv.ParseInt(version, 10, 64)
	if err != nil {
		return err
	}
	return object.Generation(generation).Delete(ctx)
}

func (gcsCloud) kind(err error) error {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return ErrNoRoot
	}
	if errors.Is(err, storage.ErrObjectNotExist) {
		return ErrNotFound
	}

	signIn, failed := errors.AsType[*oauth2.RetrieveError](err)
	if failed && !isPassing(signIn.Response.StatusCode) {
		return ErrDenied
	}
	return kindOfStatus(statusOf(err))
}
