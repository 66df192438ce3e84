package service

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// appendFile appends to the table a one file, which has the given fields in JSON.
func appendFile(fields string) string {
	return `{"append": {"table": "a", "files": [{` + fields + `}]}}`
}

func (x *fixture) upload(content string) (id string) {
	x.Helper()
	response, err := x.s.Upload("a.csv", strings.NewReader(content))
	rig.Check(x, err)
	return response.Upload
}

func (x *fixture) wantScratchFiles(want int) {
	x.Helper()
	entries, err := os.ReadDir(x.s.Scratch.Path)
	rig.Check(x, err)

	var got int
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			got++
		}
	}
	if got != want {
		x.Errorf("the writer's folder has %v, want %d files", entries, want)
	}
}

func TestFilesThatARequestMayNotName(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		rig.Check(x, x.s.Places.Root.PutBytes(x.Context(), "empty.parquet", nil))
		outside := filepath.Join(x.TempDir(), "a.parquet")

		for _, c := range []struct {
			file  string
			kind  fault.Kind
			words string
		}{
			{file: fmt.Sprintf(`"path": %q`, outside), kind: fault.Usage, words: "never opens a client's path"},
			{file: `"upload": "lost"`, kind: fault.NotFound, words: `the upload "lost" is unknown`},
			{file: `"data": "", "gc_may_delete": true`, kind: fault.Usage, words: "only for an object under the root"},
			{file: `"object": "../a.parquet"`, kind: fault.Invalid, words: "is not a key under the root"},
			{file: fmt.Sprintf(`"object": %q`, outside), kind: fault.Invalid, words: "is not a key under the root"},
			{file: `"object": "log/0000000000000001"`, kind: fault.Invalid, words: "one of rlfs's own objects"},
			{file: `"object": "missing.parquet"`, kind: fault.NotFound, words: "missing.parquet"},
			{file: `"object": "empty.parquet"`, kind: fault.Invalid, words: "it is empty"},
			{file: `"url": "a.parquet"`, kind: fault.Usage, words: "neither an absolute path nor a URL"},
			{file: fmt.Sprintf(`"url": %q`, outside), kind: fault.Invalid, words: "outside the root"},
		} {
			_, err := x.try(rig.Request(x, appendFile(c.file)))
			x.wantError(err, c.kind, c.words)
		}

		x.commit(appendFile(`"object": "empty.parquet", "may_be_empty": true`))
		x.wantTables("a 0")
	})
}

func TestOnlyALocalCallerAllowsAPlace(t *testing.T) {
	withFixture(t, func(x *fixture) {
		folder := x.TempDir()
		var told []string
		x.s.Allowed = func(_ []byte, prefix store.Location) { told = append(told, prefix.String()) }

		err := x.s.allow(x.Context(), Caller{}, folder)
		x.wantError(err, fault.Invalid, "lies outside the root")

		rig.Check(x, x.s.allow(x.Context(), Caller{Local: true}, folder))
		rig.Check(x, x.s.allow(x.Context(), Caller{}, folder))
		if len(told) != 1 {
			x.Errorf("it told of %q", told)
		}
	})
}

func TestAnUploadLeavesNoFileBehind(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		appendNew := func() string { return appendFile(`"upload": "` + x.upload("id\n1\n") + `"`) }

		used := appendNew()
		x.wantScratchFiles(1)
		x.commit(used)
		x.wantScratchFiles(0)
		_, err := x.try(rig.Request(x, used))
		x.wantError(err, fault.NotFound, "is unknown")

		_, err = x.try(x.keyed(strings.Repeat("k", maxKeyLength+1), appendNew()))
		x.wantError(err, fault.Usage, "idempotency key")
		x.wantScratchFiles(0)

		_, err = x.s.Upload("cut.csv", iotest.ErrReader(io.ErrUnexpectedEOF))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			x.Errorf("got %v", err)
		}
		x.wantScratchFiles(0)

		x.upload("nobody comes for this")
		time.Sleep(uploadLife - time.Second)
		x.wantScratchFiles(1)
		time.Sleep(2 * presence.Interval)
		x.wantScratchFiles(0)
	})
}

func TestAnUploadFromBeforeAnAlterIsAlteredToo(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		early := x.upload("id\n1\n")
		x.commit(`{"alter": {"table": "a", "rename_column": {"name": "id", "new_name": "key"}}}`)
		late := x.upload("id\n1\n")

		if early == late || contentHash(early) != contentHash(late) {
			x.Errorf("the same bytes have the ids %s and %s", early, late)
		}
		x.commit(appendFile(`"upload": "` + early + `"`))
		_, err := x.try(rig.Request(x, appendFile(`"upload": "`+late+`"`)))
		x.wantError(err, fault.Invalid, "column id")
		x.wantTables("a 1")
	})
}
