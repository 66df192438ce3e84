package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// gateway times warm scans through a gateway, beside MinIO with the same files, and then loads it with many clients.
func gateway(b *bench) {
	duck := b.loadTPCH(map[string]int{"lineitem_1000": 1000, "lineitem_8": 8})
	counted := duck.Text("SELECT count(*) FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'")
	duck.DB.Close()

	served := b.StartGateway(b.slow.URL("lake"))
	for _, files := range []string{"1000", "8"} {
		w := &work{tables: map[string]string{"lineitem": "lineitem_" + files}, sql: scanSQL}
		withDuckDB := func(endpoint, folder string) time.Duration { return b.query(w, folder, rig.HTTPFS(endpoint)) }
		withPolars := func(endpoint, folder string) time.Duration {
			return b.scanAt(endpoint, fmt.Sprintf(folder, "lineitem_"+files), counted)
		}

		b.besideMinIO("DuckDB, warm, "+files+" files", served, withDuckDB)
		b.besideMinIO("Polars, warm, "+files+" files", served, withPolars)
		b.coldGateway(w, files)
	}
	served.Stop()

	for _, memory := range []float64{512, 128} {
		b.crowd(memory)
	}
}

const (
	gatewayFolder = "s3://" + rig.BucketName + "/main/%s/data"
	plainFolder   = "s3://" + rig.BucketName + "/plain/%s"
)

func (b *bench) scanAt(endpoint, folder, counted string) time.Duration {
	return parseScan(b.T, b.python(deltaLake, "scan-bucket", endpoint, folder), counted)
}

// besideMinIO gives MinIO no proxy and no delay, though the gateway's own store has both.
func (b *bench) besideMinIO(title string, served *rig.Gateway, scan func(endpoint, folder string) time.Duration) {
	if !isChosen(title) {
		return
	}
	contenders := []contender{
		{"MinIO", func() time.Duration { return scan(b.direct.OwnEndpoint(), plainFolder) }},
		{"gateway", func() time.Duration { return scan(served.Endpoint, gatewayFolder) }},
	}
	for _, c := range contenders {
		c.run()
	}

	results := b.compare(title, 2*(*rounds), contenders...)
	atMost("over MinIO", ratio(results["gateway"], results["MinIO"]), 1)
}

// coldGateway has no target. It shows what the prefetcher does for a client that asks for one range at a time.
func (b *bench) coldGateway(w *work, files string) {
	title := "DuckDB, cold, " + files + " files"
	if !isChosen(title) {
		return
	}

	through := contender{"gateway", func() time.Duration {
		served := b.StartGateway(b.slow.URL("lake"))
		defer served.Stop()
		return b.query(w, gatewayFolder, rig.HTTPFS(served.Endpoint))
	}}
	direct := contender{"the slow store", func() time.Duration { return b.query(w, plainFolder, b.httpfsSetup()) }}
	b.compare(title, *rounds, direct, through)
}

// crowd has 256 clients read ranges of up to 4 MiB from a cold gateway. One in eight is slow.
func (b *bench) crowd(memory float64) {
	const clients, requests, longest = 256, 4000, 4 << 20
	if !isChosen(fmt.Sprint("256 clients, ", memory, "MiB")) {
		return
	}

	served := b.StartGateway(b.slow.URL("lake"), "--memory", fmt.Sprint(memory, "MiB"))
	defer served.Stop()
	files := strings.Fields(b.Run("ls", b.direct.URL("lake"), "main/lineitem_8/data"))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()

	read := func(i int) {
		url := served.Endpoint + "/" + rig.BucketName + "/main/lineitem_8/data/" + files[rand.N(len(files))]
		request := must(http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil))
		request.SetBasicAuth(rig.AccessKey, rig.SecretKey)
		request.Header.Set("User-Agent", fmt.Sprint("client ", i%clients))
		start := rand.N(4 * longest)
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, start+rand.N(longest)))

		response, err := client.Do(request)
		rig.Check(b.T, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusPartialContent {
			b.T.Fatalf("a client got %s", response.Status)
		}
		if i%8 == 0 {
			time.Sleep(time.Second)
		}
		must(io.Copy(io.Discard, response.Body))
	}

	took := timed(func() { parallel(clients, requests, read) })
	what := fmt.Sprintf("MiB for 256 clients' %d ranges, in %.0f s, with --memory %.0fMiB", requests, took.Seconds(), memory)
	atMost(what, peakMiB(served.Process), memory*1.25)
}
