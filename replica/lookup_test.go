package replica

import (
	"context"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func lookUp(ctx context.Context, pool *Pool, column, value string) (string, error) {
	resolve := func(ctx context.Context) (*snapshots.Table, error) {
		head, err := pool.roots.Whole().Head(ctx)
		if err != nil {
			return nil, err
		}
		return head.Table(ctx, snapshots.TableName{Schema: "main", Name: "t"})
	}
	lines, _, err := pool.Lookup(ctx, resolve, column, value)
	return string(lines), err
}

func TestLookups(t *testing.T) {
	const (
		first  = `{"id":1,"name":"it's","x":0.1,"at":{"city":"Oslo"}}` + "\n"
		second = `{"id":2,"name":"b","x":0.5,"at":null}` + "\n"
	)
	lake := newLake(t, create("t", `id INT, name VARCHAR, x DOUBLE, "at" STRUCT(city VARCHAR)`), rig.AppendText("t", first+second+second))
	pool := newPool(t, lake, Options{})

	for _, c := range []struct{ column, value, want string }{
		{"id", "1", first},
		{"ID", "2", second + second},
		{"id", "3", ""},
		{"id", "1.5", ""},
		{"id", "99999999999", ""},
		{"name", "it's", first},
		{"name", "' OR ''='", ""},
		{"x", "0.1", first},
		{"x", "0.50000000000000000000001", second + second},
		{"at.city", "Oslo", first},
	} {
		lines, err := lookUp(t.Context(), pool, c.column, c.value)
		rig.Check(t, err)
		assert.Equal(t, c.column+" = "+c.value, lines, c.want)
	}
}

func TestARefusedLookupBuildsNoReplica(t *testing.T) {
	pool := newPool(t, newLake(t, create("t", "id INT, s STRUCT(n INT), tags INT[]")), Options{})

	for _, c := range []struct {
		column, value string
		sentinel      error
		words         string
	}{
		{"missing", "1", ErrNotFound, "there is no column missing"},
		{"id", "x", ErrInvalid, `column id: "x" does not fit INTEGER`},
		{"s", "1", ErrInvalid, "column s is nested"},
		{"tags.element", "1", ErrInvalid, "inside a list"},
	} {
		_, err := lookUp(t.Context(), pool, c.column, c.value)
		assert.FailsAs(t, err, c.sentinel, c.words)
	}
	assert.Equal(t, "the counts", pool.Counts(), Counts{})
}

func TestAnswersAreBounded(t *testing.T) {
	note := strings.Repeat("x", 100_000)
	lake := newLake(t, create("t", "id INT"), insert("t", "id"+strings.Repeat("\n1", 700)))
	pool := newPool(t, lake, Options{})
	ask(t, pool, "FROM t")
	lake.Apply(addColumn("note", "VARCHAR", note))

	_, err := lookUp(t.Context(), pool, "id", "1")
	assert.FailsAs(t, err, ErrInvalid, "over the limit of 64 MiB for a lookup; read them from @prune/id/")
	_, err = pool.Query(t.Context(), "FROM t", nil, DefaultMaxRows)
	assert.FailsAs(t, err, ErrInvalid, "the answer is over the limit of 64 MiB")
}
