package rig

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// BucketName is the one bucket of each server that the rig starts.
const BucketName = "bucket"

// FakeS3 starts gofakes3, in this process.
func FakeS3(t T) *Bucket {
	t.Helper()
	backend := s3mem.New()
	Check(t, backend.CreateBucket(BucketName))
	return newBucket(t, gofakes3.New(backend).Server())
}

// MinIO starts a MinIO server.
func MinIO(t T) *Bucket {
	t.Helper()
	dir := TempDir(t)
	data := filepath.Join(dir, "data")
	Check(t, os.MkdirAll(filepath.Join(data, BucketName), 0o777))

	address := FreeAddress(t)
	command := exec.Command(Tool(t, "minio"), "server", "--quiet", "--address", address, data)
	command.Env = []string{
		"HOME=" + dir,
		"MINIO_ROOT_USER=" + AccessKey,
		"MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off",
		"MINIO_BROWSER=off",
		"MINIO_CALLHOME_ENABLE=off",
		"MINIO_SCANNER_SPEED=slowest",
		"MINIO_API_REQUESTS_MAX=1024",
		"MINIO_CI_CD=1",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	Start(t, command).Await("MinIO answered", func() bool { return isHealthy(address) })

	bucket := newBucket(t, proxyTo(t, address))
	bucket.minio = address
	return bucket
}

// OwnEndpoint is that of the MinIO behind the bucket's proxy.
func (b *Bucket) OwnEndpoint() string { return "http://" + b.minio }

func isHealthy(minioAddress string) bool {
	response, err := http.Get("http://" + minioAddress + "/minio/health/cluster")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// proxyTo passes requests on to a server, fast enough that the benchmarks do not measure the proxy.
func proxyTo(t T, address string) http.Handler {
	transport := &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true, ReadBufferSize: 256 << 10}
	t.Cleanup(transport.CloseIdleConnections)

	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { // the Host header stays, since it is signed
			r.Out.URL.Scheme = "http"
			r.Out.URL.Host = address
		},
		Transport:  transport,
		BufferPool: &buffers{},
		ErrorLog:   log.New(io.Discard, "", 0),
	}
}

type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 256<<10)
}
