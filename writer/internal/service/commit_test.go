package service

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/test/rig"
)

func TestARootIsInitialisedOnce(t *testing.T) {
	withFixture(t, func(x *fixture) {
		if err := x.s.Init(x.Context(), "", ""); !errors.Is(err, lsm.ErrExists) {
			x.Errorf("got %v", err)
		}
	})
}

func TestARequestIsOneSnapshotOrNone(t *testing.T) {
	withFixture(t, func(x *fixture) {
		got := x.commit(create("a"), rig.AppendText("a", "id\n1\n2\n"))
		want := &api.CommitResponse{Snapshot: 1, Committed: true, Changes: []*api.TableChange{
			{Schema: "main", Name: "a", Operations: []string{"create", "append"}, RowsInserted: 2, FilesAdded: 1},
		}}
		if !proto.Equal(got, want) {
			x.Errorf("got %v", got)
		}

		_, err := x.try(rig.Request(x, create("b"), rig.AppendText("a", "id\n3\n"), rig.AppendText("a", "id\nfour\n")))
		x.wantError(err, fault.Invalid, "four")
		x.wantTables("a 2")
	})
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	withFixture(t, func(x *fixture) {
		_, err := x.try(x.keyed(strings.Repeat("k", maxKeyLength+1), create("a")))
		x.wantError(err, fault.Usage, "the idempotency key has 1025 bytes")

		_, err = x.s.Import(x.Context(), Caller{}, &api.ImportRequest{})
		x.wantError(err, fault.Usage, "only on the Unix socket")
		x.wantTables("")
	})
}

func TestADeposedWriterGivesNoAnswerFromItsOldCatalog(t *testing.T) {
	for name, mutation := range map[string]string{
		"a commit":                               create("b"),
		"a refusal that the root would not give": `{"drop": {"table": "a"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(x *fixture) {
				deposed := x.s
				x.s = x.open(Takeover, "second.sock")
				x.commit(create("a"))

				_, err := deposed.Commit(x.Context(), Caller{}, rig.Request(x, mutation))
				x.wantError(err, fault.Fenced, "")
				_, err = deposed.Status()
				x.wantError(err, fault.Fenced, "")
				x.wantTables("a 0")
			})
		})
	}
}

func TestStatusShowsTheHeadAndTheJobsThatHaveAnID(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		release := x.holdLog()
		x.beginCommit(rig.Request(x, create("b")))
		named := begin(x, func(ctx context.Context) (*api.CommitResponse, error) {
			return x.s.Commit(ctx, Caller{Job: "mine"}, rig.Request(x, rig.AppendText("a", "id\n1\n")))
		})

		status, err := x.s.Status()
		rig.Check(x, err)
		if status.Snapshot != 1 || len(status.Jobs) != 1 || status.Jobs[0].Id != "mine" {
			x.Errorf("while two commits wait: got %v", status)
		}

		release()
		_, err = named.wait()
		rig.Check(x, err)
		status, err = x.s.Status()
		rig.Check(x, err)
		if status.Snapshot != 3 || len(status.Jobs) != 0 {
			x.Errorf("afterwards: got %v", status)
		}
	})
}
