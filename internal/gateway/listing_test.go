package gateway

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

var oddKeys = []string{"a b/c+d", "a b/e&<f>", "a-b", "a.b/50%25", "a/b/c", "a/b/d", "a/c", "a0", "東/京"}

func treeOf(keys []string) *vfs.Tree {
	folders := map[string]vfstest.Nodes{"": {}}
	for _, key := range keys {
		parent := ""
		names := strings.Split(key, "/")
		for _, name := range names[:len(names)-1] {
			if folders[parent+name+"/"] == nil {
				folders[parent+name+"/"] = vfstest.Nodes{}
				folders[parent][name] = vfstest.Dir(folders[parent+name+"/"])
			}
			parent += name + "/"
		}
		folders[parent][names[len(names)-1]] = vfstest.Text(key)
	}
	return vfstest.New(folders[""])
}

// query is a listing's, in either version.
type query struct {
	prefix, delimiter, after string
	most                     int32
	isEncoded                bool
}

func (q query) encoding() types.EncodingType {
	if q.isEncoded {
		return types.EncodingTypeUrl
	}
	return ""
}

func (q query) decode(text string) string {
	if q.isEncoded {
		return assert.Must(url.QueryUnescape(text))
	}
	return text
}

func (q query) keysOf(files []types.Object, folders []types.CommonPrefix) (keys []string) {
	for _, file := range files {
		keys = append(keys, q.decode(*file.Key))
	}
	for _, folder := range folders {
		keys = append(keys, q.decode(*folder.Prefix))
	}
	slices.Sort(keys)
	return keys
}

// inVersion2 takes each page from the next of some gateways.
func (q query) inVersion2(servers ...server) (keys []string) {
	input := &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &q.prefix, Delimiter: &q.delimiter, StartAfter: &q.after, MaxKeys: &q.most, EncodingType: q.encoding()}
	for turn := 0; ; turn++ {
		page := assert.Must(servers[turn%len(servers)].ListObjectsV2(context.Background(), input))
		keys = append(keys, q.keysOf(page.Contents, page.CommonPrefixes)...)
		if !*page.IsTruncated {
			return keys
		}
		input.ContinuationToken = page.NextContinuationToken
	}
}

func (q query) inVersion1(servers ...server) (keys []string) {
	input := &s3.ListObjectsInput{Bucket: bucket, Prefix: &q.prefix, Delimiter: &q.delimiter, Marker: &q.after, MaxKeys: &q.most, EncodingType: q.encoding()}
	for turn := 0; ; turn++ {
		page := assert.Must(servers[turn%len(servers)].ListObjects(context.Background(), input))
		keys = append(keys, q.keysOf(page.Contents, page.CommonPrefixes)...)
		if !*page.IsTruncated {
			return keys
		}
		input.Marker = new(q.decode(*page.NextMarker))
	}
}

// inModel is what S3 would give for some keys, which are in order.
func (q query) inModel(all []string) (keys []string) {
	for _, key := range all {
		rest, hasPrefix := strings.CutPrefix(key, q.prefix)
		if at := strings.Index(rest, q.delimiter); q.delimiter != "" && at >= 0 {
			key = q.prefix + rest[:at+len(q.delimiter)]
		}
		if hasPrefix && key > q.after {
			keys = append(keys, key)
		}
	}
	return slices.Compact(keys)
}

func TestAnyListingIsWhatS3WouldGive(t *testing.T) {
	one, other := serve(t, treeOf(oddKeys)), serve(t, treeOf(oddKeys))

	rapid.Check(t, func(t *rapid.T) {
		drawStart := func(label string) string {
			key := []rune(rapid.SampledFrom(append(oddKeys, "a//b", "a/../a0", "/a", "a0/x", "zz/y")).Draw(t, label))
			return string(key[:rapid.IntRange(0, len(key)).Draw(t, "length")])
		}
		q := query{
			prefix:    drawStart("prefix"),
			after:     drawStart("after"),
			delimiter: rapid.SampledFrom([]string{"", "/", "b", "/c"}).Draw(t, "delimiter"),
			most:      rapid.Int32Range(1, 4).Draw(t, "most"),
			isEncoded: rapid.Bool().Draw(t, "encoded"),
		}

		want := q.inModel(oddKeys)
		if first, second := q.inVersion1(one, other), q.inVersion2(one, other); !slices.Equal(first, want) || !slices.Equal(second, want) {
			t.Fatalf("%+v gave %q and %q, want %q", q, first, second, want)
		}
	})
}

func TestAListingStaysWithALinksFirstTarget(t *testing.T) {
	files := func(a, b string) vfs.Node {
		return vfstest.Dir(vfstest.Nodes{a: vfstest.Text(""), b: vfstest.Text("")})
	}
	before := serve(t, vfstest.New(vfstest.Nodes{"@head": vfstest.Link("1"), "1": files("a", "b")}))
	after := serve(t, vfstest.New(vfstest.Nodes{"@head": vfstest.Link("2"), "1": files("a", "b"), "2": files("c", "d")}))
	expired := serve(t, vfstest.New(vfstest.Nodes{"@head": vfstest.Link("2"), "2": files("c", "d")}))
	q := query{prefix: "@head/", most: 1}

	assert.Equal(t, "version 1", strings.Join(q.inVersion1(before, after), " "), "@head/a @head/b")
	assert.Equal(t, "version 2", strings.Join(q.inVersion2(before, after), " "), "@head/a @head/b")

	input := &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &q.prefix, MaxKeys: &q.most}
	input.ContinuationToken = assert.Must(before.ListObjectsV2(t.Context(), input)).NextContinuationToken
	assert.Fails(t, assert.ErrOf(expired.ListObjectsV2(t.Context(), input)), "InvalidArgument: the snapshot that this listing began at cannot be read")
}

func TestAListingAndAHeadAgreeOnEveryGateway(t *testing.T) {
	one, other := serve(t, treeOf(oddKeys)), serve(t, treeOf(oddKeys))

	etags := map[string]bool{}
	for _, file := range assert.Must(one.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket})).Contents {
		head := assert.Must(other.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: file.Key}))
		if *head.ETag != *file.ETag || *head.ContentLength != *file.Size || !head.LastModified.Equal(*file.LastModified) {
			t.Errorf("%s differs", *file.Key)
		}
		etags[*file.ETag] = true
	}
	assert.Equal(t, "the distinct ETags", len(etags), len(oddKeys))
}

func TestTheBucketItself(t *testing.T) {
	s := serveOpenly(t, treeOf(oddKeys))

	assert.Equal(t, "its name", *assert.Must(s.ListBuckets(t.Context(), nil)).Buckets[0].Name, "lake")
	assert.Must(s.HeadBucket(t.Context(), &s3.HeadBucketInput{Bucket: bucket}))
	assert.Must(s.GetBucketLocation(t.Context(), &s3.GetBucketLocationInput{Bucket: bucket}))
	assert.Equal(t, "no keys are cut short", strings.Contains(s.get("/lake?max-keys=0").body, "<IsTruncated>false"), true)

	for path, want := range map[string]string{
		"/other?list-type=2":                     "Not Found: NoSuchBucket",
		"/lake?versions":                         "Not Implemented: NotImplemented",
		"/lake/a0?acl":                           "Not Implemented: NotImplemented",
		"/lake?max-keys=-1":                      "Bad Request: InvalidArgument",
		"/lake?prefix=%zz":                       "Bad Request: InvalidArgument",
		"/lake?list-type=2&continuation-token=!": "Bad Request: InvalidArgument",
	} {
		assert.Equal(t, path, s.get(path).String(), want)
	}
	for _, method := range []string{http.MethodPut, http.MethodPost, http.MethodDelete} {
		assert.Equal(t, method, s.ask(method, "/lake/a0").String(), "Forbidden: AccessDenied")
	}
}
