package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// bucketClient never tries again.
type bucketClient struct {
	*s3.Client
	t *testing.T
}

func clientOf(t *testing.T, gateway *rig.Gateway) bucketClient {
	return bucketClient{t: t, Client: s3.New(s3.Options{
		BaseEndpoint: &gateway.Endpoint,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider(rig.AccessKey, rig.SecretKey, ""),
		UsePathStyle: true,
		Retryer:      aws.NopRetryer{},

		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})}
}

// get also returns the ETag and the time.
func (c bucketClient) get(key string) (content, validators string, err error) {
	got, err := c.GetObject(c.t.Context(), &s3.GetObjectInput{Bucket: new(rig.BucketName), Key: &key})
	if err != nil {
		return "", "", err
	}
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	return string(body), fmt.Sprint(*got.ETag, *got.LastModified), err
}

func (c bucketClient) list(prefix, delimiter string) (keys []string, err error) {
	page, err := c.ListObjectsV2(c.t.Context(), &s3.ListObjectsV2Input{Bucket: new(rig.BucketName), Prefix: &prefix, Delimiter: &delimiter})
	if err != nil {
		return nil, err
	}
	for _, folder := range page.CommonPrefixes {
		keys = append(keys, *folder.Prefix)
	}
	for _, file := range page.Contents {
		keys = append(keys, *file.Key)
	}
	return keys, nil
}

// filesUnder lists a folder's files, apart from those that show its rows again.
func filesUnder(t *testing.T, tree fs.FS, top string) (files []string) {
	rig.Check(t, fs.WalkDir(tree, top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != top && entry.IsDir() && strings.HasPrefix(entry.Name(), "@") {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && path != "@status.json" {
			files = append(files, path)
		}
		return err
	}))
	slices.Sort(files)
	return files
}

func TestEveryFrontShowsTheSameLake(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	w.Apply(appendID(1), appendID(2), `{"view": {"name": "t-", "query": "FROM t"}}`, `{"tag": {"name": "v 1"}}`)
	w.Apply(alterT(`"partition_by": {"keys": "id"}`), alterT(`"set_type": {"name": "id", "type": "BIGINT"}`), deleteWhere("t", "id = 1"))
	mount := m.Mount("lake")
	mounted := os.DirFS(mount.Path())
	library := fsnode.FS(testlake.Open(t, snapshots.Options{}, m.Path("lake")), fsnode.Options{})
	one, other := clientOf(t, m.StartGateway("lake")), clientOf(t, m.StartGateway("lake"))

	keys := []string{"@log.jsonl", "main/t/@rows/9.txt", "@head/main/t/@columns.txt"}
	for _, top := range []string{".", "@tag/v 1", "@head/main/t/_delta_log", "main/t/@partitions", "main/t/@prune/id/2", "@changes/1..head"} {
		files := filesUnder(t, mounted, top)
		equal(t, "the fs.FS's "+top, fmt.Sprint(filesUnder(t, library, top)), fmt.Sprint(files))
		equal(t, "the gateway's "+top, fmt.Sprint(must(one.list(strings.TrimPrefix(top+"/", "./"), ""))), fmt.Sprint(files))
		keys = append(keys, files...)
	}

	for _, key := range keys {
		want := strings.ReplaceAll(mount.Read(key), mount.Path()+"/", "")
		equal(t, "the fs.FS's "+key, string(must(fs.ReadFile(library, key))), want)
		equal(t, "cat's "+key, m.Try("cat", "lake", key).Stdout, want)
		content, _, err := one.get(key)
		rig.Check(t, err)
		equal(t, "the gateway's "+key, strings.ReplaceAll(content, "s3://bucket/", ""), want)
	}
	for _, key := range append(keys, "@catalog.ducklake", "main/t/@lookup/id/2") {
		equal(t, "another gateway's "+key, fmt.Sprint(other.get(key)), fmt.Sprint(one.get(key)))
	}
}

func TestTwoGatewaysOfASourceTakeEachOthersTokens(t *testing.T) {
	m := machine(t)
	table := rig.NewHandmadeDelta(rig.LocalShelf(t), rig.NewDuck(t), "events")
	table.Append(1)
	table.Append(2)
	one, other := clientOf(t, m.StartGateway(table.URL())), clientOf(t, m.StartGateway(table.URL()))
	want := must(one.list("main/events/data/", ""))

	input := &s3.ListObjectsV2Input{Bucket: new(rig.BucketName), Prefix: new("main/events/data/"), MaxKeys: new(int32(1))}
	first := must(one.ListObjectsV2(t.Context(), input))
	table.Overwrite(3)
	input.ContinuationToken = first.NextContinuationToken
	second := must(other.ListObjectsV2(t.Context(), input))

	equal(t, "the keys", fmt.Sprint([]string{*first.Contents[0].Key, *second.Contents[0].Key}), fmt.Sprint(want))
	equal(t, "more follow", *second.IsTruncated, false)
	equal(t, "a file of the old version", fmt.Sprint(other.get(want[1])), fmt.Sprint(one.get(want[1])))
}

func TestAGatewayThatIsBehindFindsWhatAnotherHasListed(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "")
	behind := clientOf(t, m.StartGateway("lake", "--max-staleness", "1h"))
	ahead := clientOf(t, m.StartGateway("lake"))

	for _, mutation := range []string{`{"create": {"table": "t", "columns": "id INT"}}`, appendID(1), appendID(2)} {
		w.Apply(mutation)
		for _, key := range must(ahead.list("main/t/data/", "")) {
			_, _, err := behind.get(key)
			rig.Check(t, err)
		}
	}
}

func TestAnOutageIsA503AndNeverA404OrAnEmptyListing(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1))
	w.Stop()
	metrics := rig.FreeAddress(t)
	client := clientOf(t, m.StartGateway(bucket.URL("lake"), "--timeout", "1s", "--max-staleness", "0", "--metrics", metrics))
	file := must(client.list("@snapshot/2/main/t/data/", ""))[0]

	bucket.Intercept(refusing(http.StatusInternalServerError, "InternalError"))
	for _, key := range []string{file, "main/t/table.json", "main/u/table.json", "@snapshot/3/@info.json", "@head/@info.json"} {
		_, _, err := client.get(key)
		matches(t, key, fmt.Sprint(err), "StatusCode: 503")
	}
	for _, prefix := range []string{"", "main/t/data/", "main/u/", "@snapshot/3/"} {
		matches(t, prefix, fmt.Sprint(errorOf(client.list(prefix, "/"))), "StatusCode: 503")
	}
	curl := func(path string) string { return m.Exec(rig.Tool(t, "curl"), "-si", "http://"+metrics+path) }
	matches(t, "the health check", curl("/healthz"), "^HTTP/1.1 503")
	matches(t, "the metrics", curl("/metrics"), `rlfs_gateway_request_seconds_count\{outcome="503"\} 9\n(?s:.*)rlfs_head_snapshot`)

	bucket.Intercept(nil)
	rig.Eventually(t, "the file could be read again", func() bool {
		_, _, err := client.get(file)
		return err == nil
	})
}

func TestAGatewayCanHideTheOtherViews(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "id INT")

	const files = "main/ @README.txt @views.sql]"
	equal(t, "the top", fmt.Sprint(must(clientOf(t, m.StartGateway("lake")).list("", "/"))), "[@branch/ @head/ @snapshot/ @tag/ @time/ "+files)
	equal(t, "with --hide-history", fmt.Sprint(must(clientOf(t, m.StartGateway("lake", "--hide-history")).list("", "/"))), "["+files)
}

func TestAGatewayIsOpenOnlyAsItIsTold(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	keys := m.Write("keys", "reader a-long-secret\n")

	m.Refused(2, "say who may read", "gateway", "lake", "--listen", "127.0.0.1:0")
	m.Refused(2, "say who may read", "gateway", "lake", "--listen", "127.0.0.1:0", "--anonymous", "--keys-file", keys)
	m.Refused(2, "not on loopback, so it needs --tls-cert", "gateway", "lake", "--listen", ":0", "--anonymous")
	m.Refused(2, "no bucket's name", "gateway", "lake", "--listen", "127.0.0.1:0", "--anonymous", "--bucket", "My/Lake")

	writeCertificate(m)
	gateway := m.Start("gateway", "lake", "--listen", "127.0.0.1:0", "--keys-file", keys, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	page := gateway.AwaitSocket() + "/lake/"
	matches(t, "without a key", m.Exec(rig.Tool(t, "curl"), "-s", "--cacert", "cert.pem", page), "AccessDenied")
	matches(t, "with one", m.Exec("curl", "-s", "--cacert", "cert.pem", "-u", "reader:a-long-secret", page), `href="./@README.txt"`)
	equal(t, "its exit code", gateway.Stop().Code, 0)
}
