package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// appendInCatalog commits with pyiceberg, whose files go to a bucket. It returns the table's metadata after each step.
func appendInCatalog(m *rig.Machine, catalog map[string]string, bucket *rig.Bucket, steps ...string) []string {
	m.T.Helper()
	properties := map[string]string{
		"s3.endpoint":          bucket.Endpoint,
		"s3.region":            "us-east-1",
		"s3.access-key-id":     rig.AccessKey,
		"s3.secret-access-key": rig.SecretKey,
	}
	maps.Copy(properties, catalog)

	args := append([]string{pythonScript("rest_catalog.py"), string(must(json.Marshal(properties)))}, steps...)
	return strings.Split(m.Exec(rig.Tool(m.T, "pyiceberg-python"), args...), "\n")
}

// inSQLite is a catalog in which pyiceberg makes the tables that a test then puts in the mock.
var inSQLite = map[string]string{"type": "sql", "uri": "sqlite:///catalog.db", "warehouse": "s3://" + rig.BucketName}

// idsIn is SQL for a table's ids, as one list.
func idsIn(mount *rig.Mount, table string) string {
	return "SELECT list(id ORDER BY id) FROM " + mount.Parquet(table, "data")
}

func awaitIDs(duck *rig.Duck, mount *rig.Mount, table, want string) {
	mount.Await(table+" had "+want, func() bool {
		got, err := duck.Try(idsIn(mount, table))
		return err == nil && got == want
	})
}

func TestMountingTheRESTCatalogOfSeaweedFS(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	endpoint := rig.SeaweedFS(t)
	catalog := map[string]string{"type": "rest", "uri": endpoint, "prefix": rig.BucketName}
	appendInCatalog(m, catalog, bucket, "sales.orders=1,2", "sales.eu.orders=7")

	mount := m.Mount("iceberg+"+endpoint+"?prefix="+rig.BucketName, "--allow-data", bucket.URL(""))
	equal(t, "the nested namespace", fmt.Sprint(mount.List("sales.eu")), "[orders]")
	equal(t, "its rows", duck.Text("%s", idsIn(mount, "sales.eu/orders")), "[7]")
	equal(t, "the rows", duck.Text("%s", idsIn(mount, "sales/orders")), "[1, 2]")

	_, err := os.Stat(mount.Path("sales", "No such table")) // to which SeaweedFS answers 500
	equal(t, "a wrong name is missing", os.IsNotExist(err), true)

	appendInCatalog(m, catalog, bucket, "sales.orders=3")
	awaitIDs(duck, mount, "sales/orders", "[1, 2, 3]")
}

// keyVendor vends keys with which MinIO lets one table be read, and can revoke them.
type keyVendor struct {
	t      *testing.T
	bucket *rig.Bucket

	mu      sync.Mutex
	issued  []rig.TemporaryKeys
	revoked int
}

func (v *keyVendor) vend(table string) map[string]any {
	keys, err := v.bucket.ReadOnlyKeys("sales/" + table)
	if err != nil {
		v.t.Error(err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.issued = append(v.issued, keys)

	config := map[string]string{"s3.access-key-id": keys.ID, "s3.secret-access-key": keys.Secret, "s3.session-token": keys.SessionToken}
	if table == "orders" {
		return map[string]any{"storage-credentials": []any{map[string]any{"prefix": "s3://bucket/sales/orders", "config": config}}}
	}
	return map[string]any{"config": config}
}

func (v *keyVendor) revoke() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.revoked = len(v.issued)
}

// refuseRevoked stands for the passing of time, since MinIO's keys last at least 15 minutes.
func (v *keyVendor) refuseRevoked(w http.ResponseWriter, r *http.Request) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	isRevoked := slices.ContainsFunc(v.issued[:v.revoked], func(keys rig.TemporaryKeys) bool {
		return keys.SessionToken == r.Header.Get("X-Amz-Security-Token")
	})
	return isRevoked && rig.Refuse(w, http.StatusBadRequest, "ExpiredToken")
}

func (v *keyVendor) secrets() (secrets []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, keys := range v.issued {
		secrets = append(secrets, keys.Secret, keys.SessionToken)
	}
	return secrets
}

func TestMountingARESTCatalogWithOAuthAndVendedKeys(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.MinIO(t)
	commits := appendInCatalog(m, inSQLite, bucket, "sales.orders=1,2", "sales.orders=3", "sales.customers=9")
	bucket.Take()

	vendor := &keyVendor{t: t, bucket: bucket}
	bucket.Intercept(vendor.refuseRevoked)
	catalog := rig.NewRESTCatalog(t, rig.RESTOptions{
		Credential: "me:client-secret",
		PageSize:   1,
		Defaults:   map[string]string{"s3.endpoint": bucket.Endpoint},
		Vend:       vendor.vend,
	})
	catalog.Put(commits[0], "sales", "orders")
	catalog.Put(commits[2], "sales", "customers")
	catalog.Put(commits[2], "sales", "mixed-up") // whose keys are for another folder

	m.Env = slices.DeleteFunc(m.Env, func(variable string) bool { return strings.Contains(variable, "ACCESS_KEY") })
	m.Refused(1, "set RLFS_ICEBERG_TOKEN", "sql", catalog.Source, "SELECT 1")
	m.Refused(2, `^[^!]*must hold no secret[^!]*$`, "sql", catalog.Source+"&token=secret!", "SELECT 1")
	m.Env = append(m.Env, "RLFS_ICEBERG_CREDENTIAL=me:client-secret")
	m.Refused(1, "access denied", "sql", catalog.Source, `FROM sales."mixed-up"`)
	catalog.Drop("sales", "mixed-up")

	mount := m.Mount(catalog.Source)
	equal(t, "the tables", fmt.Sprint(mount.List("sales")), "[customers orders]")
	equal(t, "the orders", duck.Text("%s", idsIn(mount, "sales/orders")), "[1, 2]")
	equal(t, "the customers", duck.Text("%s", idsIn(mount, "sales/customers")), "[9]")

	vendor.revoke()
	catalog.ExpireTokens()
	catalog.Put(commits[1], "sales", "orders")
	awaitIDs(duck, mount, "sales/orders", "[1, 2, 3]")

	writes, _ := rig.Count(bucket.Take(), "^(PUT|POST|DELETE)")
	equal(t, "the writes", writes, 0)
	shown := mount.Read("@status.json") + mount.Stop().Stderr + storedUnder(t, m.Path(".home"))
	for _, secret := range append(vendor.secrets(), "client-secret", "issued-secret") {
		if strings.Contains(shown, secret) {
			t.Errorf("the secret %.20s is in the status, the log or the cache", secret)
		}
	}
}

// storedUnder returns the names and the bytes of all the files under a folder.
func storedUnder(t *testing.T, dir string) string {
	var all strings.Builder
	rig.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all.WriteString(path + readText(path))
		}
		return err
	}))
	return all.String()
}

func TestOneTableOfALargeRESTCatalogCostsNoMore(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	metadata := appendInCatalog(m, inSQLite, bucket, "sales.orders=1,2")[0]

	requestsWith := func(tables int) int {
		catalog := rig.NewRESTCatalog(t, rig.RESTOptions{PageSize: 10, Defaults: map[string]string{"s3.endpoint": bucket.Endpoint}})
		for i := range tables {
			catalog.Put(metadata, fmt.Sprint("s", i%(tables/10)), fmt.Sprint("t", i))
		}
		bucket.Take()

		mount := rig.NewMachine(t, rlfs).Mount(catalog.Source, "--max-staleness", "1h")
		equal(t, "the rows", duck.Text("%s", idsIn(mount, "s0/t0")), "[1, 2]")
		mount.Stop()
		return len(catalog.Take()) + len(bucket.Take())
	}

	few := requestsWith(10)
	many := requestsWith(1000)
	t.Logf("%d requests with 10 tables, and %d with 1,000", few, many)
	if many > 2*few {
		t.Error("that is more than twice as many")
	}
}
