package gateway

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

type bucketsXML struct {
	XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ ListAllMyBucketsResult"`
	Owner   string   `xml:"Owner>ID"`
	Name    string   `xml:"Buckets>Bucket>Name"`
	Created string   `xml:"Buckets>Bucket>CreationDate"`
}

func (x *exchange) listBuckets() error {
	return x.reply.sendXML(bucketsXML{Owner: "rlfs", Name: x.options.Bucket, Created: time.Unix(0, 0).UTC().Format(timeLayout)})
}

// locationXML is empty, which stands for us-east-1. A signature may name any region.
type locationXML struct {
	XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ LocationConstraint"`
}

var listParameters = []string{
	"list-type", "prefix", "delimiter", "max-keys", "encoding-type", "marker", "continuation-token", "start-after", "fetch-owner", "x-id",
}

func (x *exchange) answerForBucket(ctx context.Context) error {
	query, err := url.ParseQuery(x.request.URL.RawQuery)
	if err != nil { // or a prefix would be dropped without a word
		return errInvalid("the query is malformed: %v", err)
	}
	if x.request.Method == http.MethodHead {
		return nil
	}
	if query.Has("location") {
		return x.reply.sendXML(locationXML{})
	}

	for name := range query {
		if !slices.Contains(listParameters, name) && !isAmazons(name) {
			return errNotImplemented(name)
		}
	}
	return x.listObjects(ctx, query)
}

// isAmazons reports whether a header or a parameter is one that only S3's clients send.
func isAmazons(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(strings.ToLower(name), "x-"), "amz-")
}

// listingXML has the fields of both versions of ListObjects.
type listingXML struct {
	XMLName      xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ ListBucketResult"`
	Name, Prefix string
	Delimiter    string `xml:",omitempty"`
	EncodingType string `xml:",omitempty"`
	MaxKeys      int
	IsTruncated  bool

	Marker     *string
	NextMarker string `xml:",omitempty"`

	KeyCount              *int
	StartAfter            string `xml:",omitempty"`
	ContinuationToken     string `xml:",omitempty"`
	NextContinuationToken string `xml:",omitempty"`

	Contents       []objectXML
	CommonPrefixes []struct{ Prefix string }
}

type objectXML struct {
	Key, LastModified, ETag string
	Size                    int64
	StorageClass            string
}

// listRequest is the query of ListObjects.
type listRequest struct{ url.Values }

func (r listRequest) isVersion2() bool { return r.Get("list-type") == "2" }

// encode spells a key as the request has asked.
func (r listRequest) encode(key string) string {
	if r.Get("encoding-type") != "url" {
		return key
	}
	return httpbinding.EscapePath(key, false)
}

// markerToken divides version 1's marker into a key and a token. No name in the tree has a bracket.
const markerToken = "[rlfs]"

func (r listRequest) position() (position, error) {
	after := r.Get("start-after")
	token := r.Get("continuation-token")
	if !r.isVersion2() {
		after, token, _ = strings.Cut(r.Get("marker"), markerToken)
	}

	if token == "" {
		return position{After: after}, nil
	}
	return parseToken(token)
}

func (r listRequest) listing() (*listing, error) {
	most, err := strconv.ParseUint(cmp.Or(r.Get("max-keys"), fmt.Sprint(mostKeys)), 10, 64)
	if err != nil {
		return nil, errInvalid("max-keys must be a whole number")
	}
	from, err := r.position()
	if err != nil {
		return nil, err
	}
	return &listing{prefix: r.Get("prefix"), delimiter: r.Get("delimiter"), from: from, most: int(min(most, mostKeys))}, nil
}

func (x *exchange) listObjects(ctx context.Context, query url.Values) error {
	request := listRequest{query}
	page, err := request.listing()
	if err != nil {
		return err
	}

	objects, err := x.objectsIn(ctx, page)
	if err != nil {
		failure := x.tree.Report("/"+strings.TrimSuffix(page.prefix, "/"), err)
		if !page.isEmptyAfter(failure) {
			return page.explain(failure, err)
		}
	}
	return x.reply.sendXML(request.answer(x.options.Bucket, page, objects))
}

// objectsIn fills a page, and describes its files.
func (g *Gateway) objectsIn(ctx context.Context, page *listing) ([]objectXML, error) {
	if err := page.fill(ctx, g.tree); err != nil {
		return nil, err
	}

	objects := make([]objectXML, len(page.files))
	for i, item := range page.files {
		file, err := g.objectOf(ctx, item.Found)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Key, err)
		}
		modified := file.ModTime.UTC().Truncate(time.Second).Format(timeLayout) // as in the header, which has no fractions
		objects[i] = objectXML{Key: item.Key, LastModified: modified, ETag: file.etag, Size: file.Size, StorageClass: "STANDARD"}
	}
	return objects, nil
}

func (r listRequest) answer(bucket string, page *listing, objects []objectXML) listingXML {
	answer := listingXML{
		Name:         bucket,
		Prefix:       r.encode(page.prefix),
		Delimiter:    r.encode(page.delimiter),
		EncodingType: r.Get("encoding-type"),
		MaxKeys:      page.most,
		IsTruncated:  page.isCut,
	}
	for _, file := range objects {
		file.Key = r.encode(file.Key)
		answer.Contents = append(answer.Contents, file)
	}
	for _, folder := range page.folders {
		answer.CommonPrefixes = append(answer.CommonPrefixes, struct{ Prefix string }{r.encode(folder)})
	}

	if !r.isVersion2() {
		answer.Marker = new(r.encode(r.Get("marker")))
		if page.isCut {
			answer.NextMarker = r.encode(page.last.After + markerToken + page.last.token())
		}
		return answer
	}

	answer.KeyCount = new(page.count())
	answer.StartAfter = r.encode(r.Get("start-after"))
	answer.ContinuationToken = r.Get("continuation-token")
	if page.isCut {
		answer.NextContinuationToken = page.last.token()
	}
	return answer
}
