package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

func expectMessage(t *testing.T, got proto.Message, wantJSON string) {
	t.Helper()
	want := got.ProtoReflect().New().Interface()
	rig.Check(t, protojson.Unmarshal([]byte(wantJSON), want))
	if !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	rig.Check(t, os.WriteFile(path, []byte(text), 0o666))
}

func TestAlterVerbs(t *testing.T) {
	for _, c := range []struct {
		words        string
		defaultValue *string
		want         string
	}{
		{words: "add-column c INT", want: `"add_column": {"name": "c", "type": "INT"}`},
		{words: "add-column c TEXT", defaultValue: new(""), want: `"add_column": {"name": "c", "type": "TEXT", "default": ""}`},
		{words: "drop-column c", want: `"drop_column": {"name": "c"}`},
		{words: "rename-column c d", want: `"rename_column": {"name": "c", "new_name": "d"}`},
		{words: "set-type c BIGINT", want: `"set_type": {"name": "c", "type": "BIGINT"}`},
		{words: "partition-by day(ts)", want: `"partition_by": {"keys": "day(ts)"}`},
	} {
		words := strings.Fields(c.words)
		change, err := parseAlter("t", words[0], words[1:], c.defaultValue)
		rig.Check(t, err)
		expectMessage(t, change, `{"table": "t", `+c.want+`}`)
	}
}

func TestInputFlagsBecomeReadOptions(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	input := newInputFlags(flags)
	rig.Check(t, flags.Parse(strings.Fields("--type a=b=INT --type c=DECIMAL(9,2) --null NA --null - --skip-rows 99999999999")))

	read, err := input.options()
	rig.Check(t, err)
	expectMessage(t, read, `{"types": {"a=b": "INT", "c": "DECIMAL(9,2)"}, "nulls": ["NA", "-"], "skip_rows": 1073741824}`)
}

func TestZeroIsARuleOfRetention(t *testing.T) {
	for arguments, want := range map[string]string{
		"--keep-last 0":                 `{"keep_last": 0}`,
		"--older-than 0":                `{"older_than": "0s"}`,
		"--keep-last 2 --older-than 1d": `{"keep_last": 2, "older_than": "86400s"}`,
	} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		retention := newRetentionFlags(flags)
		if rule := retention.rule(); rule != nil {
			t.Errorf("without flags, the rule is %v", rule)
		}

		rig.Check(t, flags.Parse(strings.Fields(arguments)))
		expectMessage(t, retention.rule(), want)
	}
}

func TestARequestsPathsStartAtItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	appending := func(first string) string {
		return `{"mutations": [{"append": {"files": [{"path": "` + first + `"}, {"path": "/b"}, {"path": ""}, {"object": "c"}]}}]}`
	}
	writeFile(t, "jobs/request.json", "\uFEFF"+appending("a"))

	request, err := readRequest("jobs/request.json")
	rig.Check(t, err)
	expectMessage(t, request, appending("jobs/a"))
}

func TestARequestMustHoldMutations(t *testing.T) {
	path := filepath.Join(t.TempDir(), "request.json")
	for text, want := range map[string]string{
		`[]`:                "is not of the form",
		`{"mutation": []}`:  "is not of the form",
		`{"mutations": []}`: "has no mutations",
	} {
		writeFile(t, path, text)
		_, err := readRequest(path)
		expectUsageError(t, text, err, want)
	}
}

func TestRemarksOnACommit(t *testing.T) {
	for _, c := range []struct {
		mutation string
		response *api.CommitResponse
		want     string
	}{
		{`{"delete": {}}`, &api.CommitResponse{Committed: true}, ""},
		{`{"delete": {}}`, &api.CommitResponse{}, "nothing changed, so there is no new snapshot"},
		{`{"tag": {}}`, &api.CommitResponse{}, ""},
		{`{"expire": {}}`, &api.CommitResponse{Oldest: 7}, "the oldest snapshot that is kept without a tag is 7; rlfs gc frees the space"},
		{`{"expire": {}}`, &api.CommitResponse{Replayed: true}, "this idempotency key has been used for the same request, so nothing was done again"},
	} {
		remarks := remarksOn(rig.Request(t, c.mutation), c.response)
		expectText(t, c.mutation, strings.Join(remarks, "\n"), c.want)
	}
}
