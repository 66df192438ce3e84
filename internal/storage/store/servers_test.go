package store_test

import (
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	if root := os.Getenv("RIVAL_ROOT"); root != "" {
		beRival(root)
		return
	}

	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	metadata := httptest.NewServer(http.NotFoundHandler()) // so that no test can reach a real one
	defer metadata.Close()

	rig.UseFakeAWS()
	for name, value := range map[string]string{
		"AZURE_STORAGE_ACCOUNT":          "account",
		"AZURE_STORAGE_KEY":              azureKey,
		"GCE_METADATA_HOST":              metadata.Listener.Addr().String(),
		"GOOGLE_APPLICATION_CREDENTIALS": os.DevNull,
		"SSL_CERT_FILE":                  saveTestCertificate(dir),
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

// saveTestCertificate writes the certificate that every TLS server of httptest has.
func saveTestCertificate(dir string) string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()

	path := filepath.Join(dir, "certificate.pem")
	err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	if err != nil {
		log.Fatal(err)
	}
	return path
}

var azureKey = base64.StdEncoding.EncodeToString([]byte(rig.SecretKey))

// protocol is how a front is reached.
type protocol string

const (
	plain   protocol = "HTTP"
	overTLS protocol = "TLS"
	overH2  protocol = "HTTP2"
)

// interceptor reports whether it has answered a request.
type interceptor = func(http.ResponseWriter, *http.Request) bool

// inTurn gives each fault one request, and lets the later ones pass.
func inTurn(faults ...interceptor) interceptor {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) bool {
		turn := int(requests.Add(1)) - 1
		if turn >= len(faults) {
			return false
		}
		return faults[turn](w, r)
	}
}

// only lets the requests pass that do not match.
func only(matches func(*http.Request) bool, fault interceptor) interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !matches(r) {
			return false
		}
		return fault(w, r)
	}
}

// refuse answers with an error in the form that S3 has.
func refuse(status int, code string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool { return rig.Refuse(w, status, code) }
}

// front stands before a server, where a test can watch its requests or fail them.
type front struct {
	*httptest.Server
	behind      http.Handler
	interceptor atomic.Pointer[interceptor]
	// url names a path in the server's bucket, or in one that it lacks.
	url urlOf
}

type urlOf func(path string, bucketExists bool) string

func newFront(t *testing.T, via protocol, behind http.Handler) *front {
	f := &front{behind: behind}
	f.Server = httptest.NewUnstartedServer(f)
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.EnableHTTP2 = via == overH2
	if via == plain {
		f.Start()
	} else {
		f.StartTLS()
	}
	t.Cleanup(func() { f.Config.Close() })
	return f
}

func (f *front) intercept(intercept interceptor) { f.interceptor.Store(&intercept) }

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	intercept := f.interceptor.Load()
	if intercept != nil {
		answered := (*intercept)(w, r)
		if answered {
			return
		}
	}
	f.behind.ServeHTTP(w, r)
}

// starter starts a server, and returns a way to make fronts for it.
type starter func(*testing.T) func(*testing.T, protocol) *front

var servers = map[string]starter{"gofakes3": startFakeS3, "MinIO": startMinIO, "fake-gcs-server": startGCS, "Azurite": startAzurite}

// clouds has one server for each SDK.
var clouds = map[string]starter{"S3": startFakeS3, "GCS": startGCS, "Azure": startAzurite}

func (start starter) front(t *testing.T, via protocol) *front { return start(t)(t, via) }

func inBucket(scheme, settings string) urlOf {
	return func(path string, bucketExists bool) string {
		if !bucketExists {
			return scheme + "://missing/" + path + "?" + settings
		}
		return scheme + "://" + rig.BucketName + "/" + path + "?" + settings
	}
}

func startFakeS3(t *testing.T) func(*testing.T, protocol) *front { return s3Fronts(rig.FakeS3(t)) }

func startMinIO(t *testing.T) func(*testing.T, protocol) *front { return s3Fronts(rig.MinIO(t)) }

func s3Fronts(bucket *rig.Bucket) func(*testing.T, protocol) *front {
	return func(t *testing.T, via protocol) *front {
		store.ForgetS3Accounts()
		f := newFront(t, via, http.HandlerFunc(bucket.Forward))
		f.url = inBucket("s3", "use_path_style=true&endpoint="+f.URL)
		return f
	}
}

func startGCS(*testing.T) func(*testing.T, protocol) *front {
	return func(t *testing.T, via protocol) *front {
		f, _ := gcsFront(t, via)
		return f
	}
}

// gcsFront starts a server for the front, since a server tells its clients where to send their chunks.
func gcsFront(t *testing.T, via protocol) (*front, *fakestorage.Server) {
	routes := http.NewServeMux()
	f := newFront(t, via, routes)
	f.url = inBucket("gs", "anonymous=true&endpoint="+f.URL)

	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, ExternalURL: f.URL})
	rig.Check(t, err)
	t.Cleanup(server.Stop)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: rig.BucketName})
	routes.Handle("/", server.HTTPHandler())
	return f, server
}

func startAzurite(t *testing.T) func(*testing.T, protocol) *front {
	address, _ := azurite(t)
	transport := &http.Transport{DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	return func(t *testing.T, via protocol) *front { return azureFront(t, via, proxy) }
}

func azureFront(t *testing.T, via protocol, behind http.Handler) *front {
	f := newFront(t, via, behind)
	if via == plain {
		f.url = inBucket("azblob", "protocol=http&localemu=true&domain="+f.Listener.Addr().String())
		return f
	}

	// Only a connection string can name an HTTPS endpoint that is not Azure's.
	t.Setenv("AZURE_STORAGE_KEY", "")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=account;AccountKey="+azureKey+";BlobEndpoint="+f.URL+"/account")
	f.url = inBucket("azblob", "")
	return f
}

// azurite starts Azurite, and returns its address and a client of its one container.
func azurite(t *testing.T) (string, *container.Client) {
	address := rig.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	command := exec.Command(rig.Tool(t, "azurite-blob"), "--blobHost", host, "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "AZURITE_ACCOUNTS=account:"+azureKey)
	server := rig.Start(t, command)
	server.Await("it listened", func() bool { return strings.Contains(server.Stdout(), "successfully listens") })

	credential, err := container.NewSharedKeyCredential("account", azureKey)
	rig.Check(t, err)
	client, err := container.NewClientWithSharedKeyCredential("http://"+address+"/account/"+rig.BucketName, credential, nil)
	rig.Check(t, err)
	_, err = client.Create(t.Context(), nil)
	rig.Check(t, err)
	return address, client
}
