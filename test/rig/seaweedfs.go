package rig

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// SeaweedFS starts a real Iceberg REST catalog, and returns its URL. It asks for no token, and its prefix is BucketName.
// The tables' files should go to another server: this one takes none until 12 s after its start.
func SeaweedFS(t T) string {
	t.Helper()
	dir := TempDir(t)
	command := exec.Command(Tool(t, "weed"), "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-filer", "-s3",
		"-filer.localSocket="+dir+"/filer.sock", "-s3.localSocket="+dir+"/s3.sock")
	command.Dir = dir
	command.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}

	ports := map[string]string{}
	addPort := func(flag string) {
		_, ports[flag], _ = net.SplitHostPort(FreeAddress(t))
		command.Args = append(command.Args, "-"+flag+"="+ports[flag])
	}
	addPort("s3.port.iceberg")
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		addPort(part + ".port")
		addPort(part + ".port.grpc")
		socket := fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%s.sock", part, ports[part+".port.grpc"]) // which no flag moves
		t.Cleanup(func() { os.Remove(socket) })
	}

	server := Start(t, command)
	t.Cleanup(func() { server.Signal(syscall.SIGKILL) }) // it takes many seconds to stop by itself

	catalog := "http://127.0.0.1:" + ports["s3.port.iceberg"]
	buckets := "http://127.0.0.1:" + ports["s3.port"] + "/buckets"
	server.Await("SeaweedFS had made a bucket", func() bool { return succeeds(t, http.MethodPut, buckets, `{"name": "`+BucketName+`"}`) })
	server.Await("its catalog answered", func() bool { return succeeds(t, http.MethodGet, catalog+"/v1/config", "") })
	return catalog
}

func succeeds(t T, method, url, body string) bool {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Check(t, err)
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
