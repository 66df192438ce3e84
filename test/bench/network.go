package main

import (
	"fmt"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

const (
	fewFiles  = 9
	someFiles = 100
	manyFiles = 1000
)

// link is the way to the bucket. Every link also has the latency.
type link struct {
	name          string
	bitsPerSecond int64
}

var links = []link{{name: "200 Mbit", bitsPerSecond: 200e6}, {name: "unlimited"}}

var (
	peekThenScan = job{name: "a peek, then a scan", processes: [][]string{{"peek", "one"}}}
	peekAlone    = job{name: "a peek", processes: [][]string{{"peek"}}}
	scanAlone    = job{name: "one column", processes: [][]string{{"one"}}}

	jobs = []job{
		{name: "a full scan", processes: [][]string{{"all"}}},
		{name: "three columns", processes: [][]string{{"three"}}},
		{name: "one day", processes: [][]string{{"day"}}},
		peekThenScan,
		{name: "two at once", processes: [][]string{{"three"}, {"other"}}},
	}
)

// situation is all of a case but the way in which the table was loaded.
type situation struct {
	*bench
	layout layout
	link   link
	reader reader
	job    job
}

// network times each reader through a cold mount, beside itself on the same files in the bucket.
func network(b *bench) {
	b.startStore()

	for _, files := range []int{manyFiles, someFiles, fewFiles} {
		layout := b.newLayout(files)
		for _, link := range links {
			b.slow.Limit(link.bitsPerSecond)
			for _, reader := range readers {
				for _, job := range jobs {
					situation{bench: b, layout: layout, link: link, reader: reader, job: job}.measure()
				}
			}
		}
	}
}

func (s situation) title() string {
	return fmt.Sprintf("%d files, %s, %s, %s", s.layout.files, s.link.name, s.reader.name, s.job.name)
}

// measure runs the chosen cases. Ways that have the same files share one peer.
func (s situation) measure() {
	var contenders []contender
	var ways []way
	peerOf := map[string]string{} // by the folder of plain files
	answer := new(string)

	for _, way := range s.layout.ways {
		if !isChosen(s.title() + ", " + way.name) {
			continue
		}
		root, plain := way.load()
		if peerOf[plain] == "" {
			if s.job.name == peekThenScan.name { // the rows that a peek gets depend on how the table is cut into files
				answer = new(string)
			}
			peerOf[plain] = "direct, as " + way.name
			contenders = append(contenders, s.direct(peerOf[plain], plain, answer))
		}
		contenders = append(contenders, s.mounted(way.name, root, s.job, answer))
		ways = append(ways, way)
	}
	if len(ways) == 0 {
		return
	}

	results := s.compare(s.title(), *rounds, contenders...)
	for _, way := range ways {
		root, plain := way.load()
		s.judge(way.name, results[way.name], results[peerOf[plain]])
		if s.job.name == peekThenScan.name {
			s.judgePeek(way.name, root, results[way.name])
		}
	}
}

func (s situation) direct(name, plain string, answer *string) contender {
	return contender{name, func() time.Duration { return s.run(s.job, "s3://"+rig.BucketName+"/"+plain, answer) }}
}

func (s situation) mounted(name, root string, j job, answer *string) contender {
	return contender{name, func() time.Duration {
		mount, stop := s.coldMount(s.slow.URL(root), "--allow-data", s.slow.URL("plain"))
		defer stop()
		return s.run(j, mount.Path("main/events/data"), answer)
	}}
}

// run does a job, whose answer must be that of its first run.
func (s situation) run(j job, folder string, answer *string) time.Duration {
	took, got := s.reader.do(s.bench, j, folder)
	if *answer == "" {
		*answer = got
	}
	if got != *answer {
		s.T.Fatalf("%s gave another answer:\n%.500s\nrather than\n%.500s", folder, got, *answer)
	}
	return took
}

func (s situation) judge(way string, ours, direct result) {
	mostTime := 1.0
	if way == "appended" && s.layout.files == manyFiles {
		mostTime = 0.5
	}
	atMost(way+", time over direct", ratio(ours, direct), mostTime)

	if s.link.bitsPerSecond != 0 {
		atMost(way+", MB", megabytes(ours), 1.5*megabytes(direct)+4)
	}
}

// judgePeek holds a peek and then a scan to what they take apart.
func (s situation) judgePeek(way, root string, together result) {
	apart := s.compare(way+", apart", *rounds,
		s.mounted(peekAlone.name, root, peekAlone, new(string)),
		s.mounted(scanAlone.name, root, scanAlone, new(string)))
	peek := apart[peekAlone.name]
	scan := apart[scanAlone.name]

	atMost(way+", time over the sum of each alone", together.took.Seconds()/(peek.took+scan.took).Seconds(), 1.2)
	atMost(way+", bytes over the sum of each alone", megabytes(together)/(megabytes(peek)+megabytes(scan)), 1.2)
}

func megabytes(r result) float64 { return float64(r.bytes) / 1e6 }
