package store_test

import (
	"encoding/base64"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/rlfs/rlfs/internal/rig"
)

func TestMain(m *testing.M) {
	if root := os.Getenv("RIVAL_ROOT"); root != "" {
		beRival(root)
		return
	}
	for _, name := range []string{"AWS_PROFILE", "AWS_SESSION_TOKEN", "STORAGE_EMULATOR_HOST", "AZURE_STORAGE_CONNECTION_STRING"} {
		os.Unsetenv(name)
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": rig.AccessKey, "AWS_SECRET_ACCESS_KEY": rig.SecretKey, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AZURE_STORAGE_ACCOUNT": "account", "AZURE_STORAGE_KEY": azureKey,
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

var azureKey = base64.StdEncoding.EncodeToString([]byte(rig.SecretKey))

// urlOf names a path in a server's bucket, or in one that it lacks.
type urlOf func(path string, bucketExists bool) string

var servers = []struct {
	name  string
	start func(*testing.T) urlOf
}{
	{"local", func(t *testing.T) urlOf {
		dir := t.TempDir()
		return func(path string, _ bool) string { return filepath.Join(dir, path) }
	}},
	{"gofakes3", func(t *testing.T) urlOf {
		return inBucket("s3", "use_path_style=true&endpoint="+rig.FakeS3(t).Endpoint)
	}},
	{"MinIO", func(t *testing.T) urlOf { return inBucket("s3", "use_path_style=true&endpoint="+rig.MinIO(t).Endpoint) }},
	{"fake-gcs-server", startGCS},
	{"Azurite", startAzurite},
}

func inBucket(scheme, settings string) urlOf {
	return func(path string, bucketExists bool) string {
		if !bucketExists {
			return scheme + "://missing/" + path + "?" + settings
		}
		return scheme + "://" + rig.BucketName + "/" + path + "?" + settings
	}
}

func startGCS(t *testing.T) urlOf {
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
	rig.Check(t, err)
	t.Cleanup(server.Stop)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: rig.BucketName})
	return inBucket("gs", "anonymous=true&endpoint="+server.URL())
}

func startAzurite(t *testing.T) urlOf {
	address := rig.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	command := exec.Command(rig.Tool(t, "azurite-blob"), "--blobHost", host, "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "AZURITE_ACCOUNTS=account:"+azureKey)
	server := rig.Start(t, command)
	server.Await("it listened", func() bool { return strings.Contains(server.Stdout(), "successfully listens") })
	credential, err := container.NewSharedKeyCredential("account", azureKey)
	rig.Check(t, err)
	client, err := container.NewClientWithSharedKeyCredential("http://"+address+"/account/"+rig.BucketName, credential, nil)
	rig.Check(t, err)
	_, err = client.Create(t.Context(), nil)
	rig.Check(t, err)
	url := inBucket("azblob", "protocol=http&localemu=true&domain="+address)

	const foreign = "city=a%2Fb #?/x.parquet"
	_, err = client.NewBlockBlobClient("theirs/"+foreign).UploadBuffer(t.Context(), []byte("theirs"), nil)
	rig.Check(t, err)
	holds(t, open(t, url("theirs", true)), foreign, "theirs")
	return url
}
