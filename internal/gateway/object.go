package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/rlfs/rlfs/internal/vfs"
)

// object is a file as S3 describes it.
type object struct {
	vfs.Content
	etag string
	// isLive is set for a text that can change while its time stays.
	isLive bool
}

type textKey struct {
	path    string
	version vfs.Version
}

func (g *Gateway) objectOf(ctx context.Context, file vfs.Found) (object, error) {
	content, err := g.contentOf(ctx, file)
	if err != nil {
		return object{}, err
	}

	// It has the form of a multipart upload's, so that no client takes it for the bytes' MD5.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", path.Base(file.Path), content.Size, content.Digest))
	text, isText := file.Node.(*vfs.Text)
	return object{Content: content, etag: fmt.Sprintf(`"%x-1"`, sum[:16]), isLive: isText && text.Live}, nil
}

func (g *Gateway) contentOf(ctx context.Context, file vfs.Found) (vfs.Content, error) {
	base := BaseOf(g.options.Bucket)
	text, isText := file.Node.(*vfs.Text)
	if !isText {
		return g.tree.Content(ctx, file.Node, base)
	}

	key := textKey{path: file.Path, version: text.Version}
	content, err := g.texts.Load(ctx, key, func() (vfs.Content, int64, error) {
		const usualWeight = 8 << 10
		content, err := g.tree.Content(ctx, text, base)
		return content, int64(usualWeight + text.Weight + len(text.Version.Content)), err
	})
	content.ModTime = text.ModTime
	return content, err
}

// subresources ask for something about an object in place of its bytes.
var subresources = []string{"acl", "attributes", "legal-hold", "partNumber", "retention", "tagging", "torrent", "uploadId", "versionId"}

// getObject answers GetObject and HeadObject.
func (x *exchange) getObject(ctx context.Context) error {
	query := x.request.URL.Query()
	for _, name := range subresources {
		if query.Has(name) && query.Get(name) != "null" { // the only version that an object has
			return errNotImplemented(name)
		}
	}
	if !vfs.IsKey(x.key) {
		return errNoSuchKey
	}

	found, err := x.tree.Resolve(ctx, x.key)
	if err != nil {
		return err
	}
	if _, isDir := found.Node.(*vfs.Dir); isDir {
		return x.leadToFolder()
	}
	file, err := x.objectOf(ctx, found)
	if err != nil {
		return err
	}

	if disposition := query.Get("response-content-disposition"); disposition != "" {
		x.reply.header().Set("Content-Disposition", disposition)
	}
	return x.sendObject(ctx, file)
}

// leadToFolder is for a folder's path without its last slash. S3's clients learn that it is a folder from a 404.
func (x *exchange) leadToFolder() error {
	mayBeUnsignedClient := x.request.Method == http.MethodHead || x.request.Header.Get("Range") != ""
	if mayBeUnsignedClient || !x.wantsPage() {
		return errNoSuchKey
	}
	return x.redirect("./" + url.PathEscape(path.Base(x.key)) + "/")
}

func (x *exchange) sendObject(ctx context.Context, file object) error {
	header := x.reply.header()
	header.Set("ETag", file.etag)
	header.Set("Last-Modified", file.ModTime.UTC().Format(http.TimeFormat))
	header.Set("Cache-Control", "no-cache") // a path through a link, or in the live tree, may come to mean other bytes
	if !file.meetsPreconditions(x.request.Header) {
		return errPrecondition
	}
	if file.isKnownTo(x.request.Header) {
		x.reply.status = http.StatusNotModified
		return nil
	}

	wanted, isPart, err := file.rangeFor(x.request.Header)
	if err != nil {
		return err
	}
	if isPart {
		x.reply.status = http.StatusPartialContent
		header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", wanted.Offset, wanted.Offset+wanted.Length-1, file.Size))
	}
	header.Set("Accept-Ranges", "bytes")
	header.Set("Content-Length", strconv.FormatInt(wanted.Length, 10))
	header.Set("Content-Type", contentType(x.key))

	if x.request.Method == http.MethodHead {
		return nil
	}
	return file.Copy(ctx, x.reply, wanted, step)
}

const plainText = "text/plain; charset=utf-8"

// contentType has a browser show a text, and save the rest.
func contentType(key string) string {
	switch path.Ext(key) {
	case ".parquet", ".ducklake":
		return "application/octet-stream"
	case ".json":
		return "application/json"
	default:
		return plainText
	}
}
