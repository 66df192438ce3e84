package capture_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
)

const (
	good = `{"id": 1}` + "\n"
	bad  = `{"id": "one"}` + "\n"
)

func TestWhatAFeedCommits(t *testing.T) {
	for _, c := range []struct {
		name, feed string
		reject     bool
		// responses are those after the first.
		responses, failure string
	}{
		{name: "nothing"},
		{name: "rows", feed: good + good, responses: ", at 2 in 2 with 2"},
		{name: "blank lines count", feed: "\n" + good + " \n", responses: ", at 3 in 2 with 1"},
		{name: "a good last line needs no ending", feed: good + `{"id": 2}`, responses: ", at 2 in 2 with 2"},
		{name: "a bad row stops it", feed: good + bad + good, responses: ", at 1 in 2 with 1", failure: "line 2, column id"},
		{name: "or is rejected first", feed: good + bad + good, reject: true, responses: ", at 0 rejects [2], at 3 in 2 with 2"},
		{name: "a cut line is never rejected", feed: good + `{"id`, reject: true, responses: ", at 1 in 2 with 1", failure: "line 2, the last, is cut short"},
		{name: "no rows make no snapshot", feed: bad, reject: true, responses: ", at 0 rejects [1], at 1 in 1 with 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			got, err := x.capture(&api.CaptureOptions{Reject: c.reject}, c.feed)
			x.wantError(err, fault.Invalid, c.failure)
			if want := "at 0 in 1 with 0" + c.responses; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAProducersFeedLandsOnce(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct {
		name, producer, feed string
		from                 int64
		rows                 int64
		failure              string
	}{
		{name: "at first", producer: "p", feed: good + good, rows: 2},
		{name: "replayed", producer: "p", feed: good + good, rows: 2},
		{name: "replayed, with more", producer: "p", feed: bad + bad + good, rows: 3},
		{name: "from part of the way", producer: "p", from: 2, feed: good + good, rows: 4},
		{name: "from beyond its position", producer: "p", from: 5, feed: good, rows: 4, failure: `producer "p" has only come to row 4`},
		{name: "a blank line moves the position", producer: "p", from: 4, feed: "\n", rows: 4},
		{name: "so that it can go on", producer: "p", from: 5, feed: good, rows: 5},
		{name: "another producer", producer: "q", feed: good, rows: 6},
		{name: "none", feed: good, rows: 7},
		{name: "none again", feed: good, rows: 8},
	} {
		t.Log(c.name)
		_, err := x.capture(&api.CaptureOptions{Producer: c.producer, From: c.from}, c.feed)
		x.wantError(err, fault.Conflict, c.failure)
		x.wantRows(c.rows)
	}
}

func TestOfTwoStreamsOfOneProducerOnlyOneCommits(t *testing.T) {
	x := newFixture(t)
	first, second := x.open("p"), x.open("p")

	rig.Check(t, first.send(`{"id": 1}`))
	x.wantError(second.send(`{"id": 1}`), fault.Conflict, `"p"`)
	x.wantRows(1)
}

func TestStreamsThatAreRefusedAtOnce(t *testing.T) {
	x := newFixture(t)
	x.commit(`{"view": {"name": "v", "query": "SELECT 1"}}`)

	for _, c := range []struct {
		options *api.CaptureOptions
		kind    fault.Kind
		words   string
	}{
		{options: &api.CaptureOptions{From: -1}, kind: fault.Usage, words: "cannot be negative"},
		{options: &api.CaptureOptions{Interval: durationpb.New(-time.Second)}, kind: fault.Usage, words: "cannot be negative"},
		{options: &api.CaptureOptions{Producer: strings.Repeat("p", 1025)}, kind: fault.Usage, words: "at most 1024 bytes"},
		{options: &api.CaptureOptions{Table: "missing"}, kind: fault.NotFound, words: "there is no table main.missing"},
		{options: &api.CaptureOptions{Table: "v"}, kind: fault.NotFound, words: "there is no table main.v"},
	} {
		responses, err := x.capture(c.options, good)
		x.wantError(err, c.kind, c.words)
		if responses != "" {
			t.Errorf("%v: it answered %q", c.options, responses)
		}
	}
}

func TestRollingSealsTheDaysBeforeTheNewest(t *testing.T) {
	x := newFixture(t)
	days := func(values ...string) (feed string) {
		for _, day := range values {
			feed += `{"day": ` + day + "}\n"
		}
		return feed
	}

	got, err := x.capture(&api.CaptureOptions{Roll: true, Reject: true}, days("1", "3", "2", "null", "3"))
	rig.Check(t, err)
	if want := "at 0 in 1 with 0, at 0 rejects [3], at 5 in 2 with 4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if openFrom := scalar.Key(x.table().OpenFrom).Int(); openFrom != 3 {
		t.Errorf("the table is open from day %d", openFrom)
	}

	_, err = x.capture(&api.CaptureOptions{}, days("2"))
	x.wantError(err, fault.Conflict, "sealed")
	_, err = x.capture(&api.CaptureOptions{Reopen: true}, days("2"))
	rig.Check(t, err)
	x.wantRows(5)
}

func TestAStreamFollowsItsTable(t *testing.T) {
	x := newFixture(t)
	s := x.open("")

	// The stream has not looked at the table since it began, so at first this row does not fit.
	x.commit(`{"alter": {"table": "t", "add_column": {"name": "note", "type": "VARCHAR"}}}`)
	rig.Check(t, s.send(`{"id": 1, "note": "new"}`))

	x.commit(`{"rename": {"table": "t", "new_name": "u"}}`)
	rig.Check(t, s.send(`{"id": 2}`))
	x.wantRows(2)

	x.commit(`{"drop": {"table": "u"}}`)
	x.wantError(s.send(`{"id": 3}`), fault.NotFound, "has been dropped")
}

func TestDrainingEndsAStreamThatWaitsForItsFeed(t *testing.T) {
	x := newFixture(t)
	s := x.open("")
	rig.Check(t, s.send(`{"id": 1}`))

	stopping := errors.New("the writer is stopping")
	s.drain(stopping)
	if err := s.next(); !errors.Is(err, stopping) {
		t.Errorf("got %v", err)
	}
	x.wantRows(1)
}

func TestALongStreamLeavesFewFiles(t *testing.T) {
	const batches, mostFiles = 70, 30
	x := newFixture(t)
	s := x.open("")

	for i := range batches {
		rig.Check(t, s.send(fmt.Sprintf(`{"id": %d, "day": 1}`, i)))
		if files := x.table().Files; files > mostFiles {
			t.Fatalf("after %d batches there are %d files", i+1, files)
		}
	}
	x.wantRows(batches)
}
