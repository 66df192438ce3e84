package e2e

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

const commitURL = "http://rlfs/rlfs.v1.WriterService/Commit"

func curl(m *rig.Machine, socket string, args ...string) string {
	return m.Exec(rig.Tool(m.T, "curl"), append([]string{"--silent", "--show-error", "--unix-socket", socket}, args...)...)
}

func TestTheSocketTakesCurl(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	w := newLake(m, "lake", "id INT")
	equal(t, "the socket's mode", must(os.Stat(w.Socket)).Mode().Perm(), 0o600)

	commit := func(body string) string { return curl(m, w.Socket, "--json", body, commitURL) }
	appendFrom := func(source string) string {
		return commit(`{"mutations": [{"append": {"table": "t", "files": [{` + source + `}]}}]}`)
	}

	var uploaded struct{ Upload string }
	reply := curl(m, w.Socket, "-T", duck.Save(m.Path("a.parquet"), "SELECT 1 AS id"), "http://rlfs/upload?name=a.parquet")
	rig.Check(t, json.Unmarshal([]byte(reply), &uploaded))
	matches(t, "a commit of an upload", appendFrom(`"upload": "`+uploaded.Upload+`"`), `"snapshot": ?"2"`)

	duck.Save(m.Path("lake/incoming/b.parquet"), "SELECT 2 AS id")
	matches(t, "an object under the root", appendFrom(`"object": "incoming/b.parquet"`), `"snapshot": ?"3"`)
	matches(t, "a capture", curl(m, w.Socket, "--data-binary", `{"id": 3}`, "http://rlfs/capture?table=t"), `"snapshot": ?"4"`)

	matches(t, "a conflict", commit(`{"if_snapshot": 2, "mutations": [{"drop": {"table": "t"}}]}`), `"code": ?"aborted"`)
	matches(t, "a misspelt field", commit(`{"if_snapshott": 2, "mutations": [{"drop": {"table": "t"}}]}`), `invalid_argument.*if_snapshott`)
	matches(t, "advice", appendFrom(`"url": "`+m.Path("a.parquet")+`"`), ` --allow-data`)

	rig.Check(t, os.Symlink(m.Path("a.parquet"), m.Path("lake/incoming/link.parquet")))
	for _, source := range []string{
		`"object": "../a.parquet"`,
		`"object": "` + m.Path("a.parquet") + `"`,
		`"object": "incoming/link.parquet"`,
		`"upload": "../../a.parquet"`,
		`"url": "` + m.Path("a.parquet") + `"`,
		`"url": "` + m.Path("lake") + `/../a.parquet"`,
		`"path": "` + m.Path("a.parquet") + `"`,
	} {
		matches(t, source, appendFrom(source), `^\{"code":`)
	}
	equal(t, "the rows", query(m, "lake", allIDs), series(1, 3))
}

func TestTheSocketTakesAStreamedUpload(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", w.Socket) }}
	defer transport.CloseIdleConnections()

	stream := api.NewWriterServiceClient(&http.Client{Transport: transport}, "http://rlfs").Upload(t.Context())
	rig.Check(t, stream.Send(&api.UploadRequest{Name: "a.csv", Data: []byte("id\n1")}))
	rig.Check(t, stream.Send(&api.UploadRequest{Data: []byte("2\n")}))
	upload := must(stream.CloseAndReceive()).Msg.Upload

	w.Apply(fmt.Sprintf(`{"append": {"table": "t", "files": [{"upload": %q}]}}`, upload))
	equal(t, "the rows", query(m, "lake", allIDs), "12")
}

// writeCertificate makes cert.pem and key.pem, for 127.0.0.1.
func writeCertificate(m *rig.Machine) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key := must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))

	m.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	m.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestTCPNeedsATokenAndOffLoopbackTLS(t *testing.T) {
	m := machine(t)
	address := rig.FreeAddress(t)
	m.Write("token", "the-token\n")
	m.Write("wrong", "another-token\n")
	writeCertificate(m)
	m.Env = append(m.Env, "SSL_CERT_FILE="+m.Path("cert.pem"))
	w := newLake(m, "lake", "id INT", "--listen", address, "--token-file", "token", "--tls-cert", "cert.pem", "--tls-key", "key.pem")

	for _, server := range []string{"writer", "serve"} {
		m.Refused(2, "needs --token-file", server, "lake", "--listen", "127.0.0.1:0", "--socket", "other.sock")
		m.Refused(2, "needs --tls-cert", server, "lake", "--listen", "0.0.0.0:0", "--token-file", "token", "--socket", "other.sock")
	}

	remote := func(token string, args ...string) []string {
		return append(args, "--writer", "https://"+address, "--token-file", token)
	}
	input := rig.NewDuck(t).Save(m.Path("in/a.parquet"), "SELECT 1 AS id")
	m.Refused(1, "token is missing or wrong", remote("wrong", "append", "lake", "t", input)...)
	m.Refused(1, "--allow-data", remote("token", "append", "lake", "t", m.Path("in"), "--in-place")...)
	equal(t, "the snapshot", m.Run(remote("token", "append", "lake", "t", input)...), "2")

	m.Run("init", "other")
	m.Refused(2, "that is the writer of", remote("token", "append", "other", "t", input)...)

	logs := w.Stop().Stderr
	if strings.Contains(logs, "-token") {
		t.Errorf("a token is in the log: %s", logs)
	}
}

func TestBadClientsStallNoOther(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	post := func(path string, length int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: rlfs\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", path, length)
	}

	for _, begun := range []string{
		"",
		"POST /rlfs",
		"\x00\xff\r\n\r\n",
		post("/upload", 1<<40),
		post("/capture?table=t", 99),
		post(api.WriterServiceCommitProcedure, 60<<20),
	} {
		for range 30 {
			conn := must(net.Dial("unix", w.Socket))
			defer conn.Close()
			must(io.WriteString(conn, begun))
		}
	}

	m.Write("huge.json", `{"message": "`+strings.Repeat("x", 64<<20)+`"}`)
	matches(t, "an oversized request", curl(m, w.Socket, "--json", "@huge.json", commitURL), "resource_exhausted")

	w.Apply(appendID(1))
	matches(t, "a capture", curl(m, w.Socket, "--data-binary", `{"id": 2}`, "http://rlfs/capture?table=t"), `"snapshot": ?"3"`)
}
