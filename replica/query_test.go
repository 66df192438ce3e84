package replica

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestANumberThatADoubleWouldChangeComesAsText(t *testing.T) {
	pool := newPool(t, newLake(t), Options{})

	for expression, want := range map[string]any{
		"NULL::INT":                    nil,
		"true":                         true,
		"'12'":                         "12",
		"0.1::DOUBLE":                  0.1,
		"1e300::DOUBLE":                1e300,
		"9007199254740992":             9007199254740992.0,
		"9007199254740993":             "9007199254740993",
		"-1000000000000000000":         "-1000000000000000000",
		"1.5::DECIMAL(4,1)":            "1.5",
		"[1.5::DECIMAL(4,1)]":          []any{"1.5"},
		"[1, 9007199254740993]":        []any{1.0, "9007199254740993"},
		"{'n': 9007199254740993}":      map[string]any{"n": "9007199254740993"},
		"{'n': 0.1000000000000000001}": map[string]any{"n": "0.1000000000000000001"},
	} {
		assert.Equal(t, expression, ask(t, pool, "SELECT "+expression).Rows[0].AsSlice()[0], want)
	}
}

func TestAWholeParameterIsAnInteger(t *testing.T) {
	for _, c := range []struct{ given, want any }{
		{42.0, int64(42)},
		{1.5, 1.5},
		{1e18, 1e18},
		{"42", "42"},
		{nil, nil},
		{[]any{1.0, 1.5}, []any{int64(1), 1.5}},
	} {
		parameter, err := structpb.NewValue(c.given)
		rig.Check(t, err)
		assert.Equal(t, fmt.Sprint(c.given), argument(parameter), c.want)
	}
}

func TestAnAnswerSaysWhetherItWasCutShort(t *testing.T) {
	pool := newPool(t, newLake(t, create("t", "id INT"), insert("t", "id", "1", "2", "3")), Options{})

	for _, c := range []struct {
		maxRows   int64
		rows      string
		truncated bool
	}{
		{2, "1 2", true},
		{3, "1 2 3", false},
	} {
		answer, err := pool.Query(t.Context(), everyRow, nil, c.maxRows)
		rig.Check(t, err)
		assert.Equal(t, "the rows", rowsOf(answer), c.rows)
		assert.Equal(t, "truncated", answer.Truncated, c.truncated)
	}
}

func TestAViewThatIsReplacedAnswersAnew(t *testing.T) {
	view := func(sql string) string { return fmt.Sprintf(`{"view": {"name": "v", "query": %q}}`, sql) }
	lake := newLake(t, create("t", "id INT"), insert("t", "id", "1", "2"), view("SELECT min(id) AS low FROM t"))
	pool := newPool(t, lake, Options{})
	assert.Equal(t, "the first view", rowsOf(ask(t, pool, "FROM v")), "1")

	lake.Apply(`{"drop": {"table": "v"}}`, view("SELECT max(id) AS high, 'x' AS more FROM t"))
	answer := ask(t, pool, "FROM v")
	assert.Equal(t, "the second view", rowsOf(answer), "2,x")
	assert.Equal(t, "its first column", answer.Columns[0].Name, "high")
	assert.Equal(t, "the snapshot", answer.Snapshot, "4")
}

func TestQueriesThatAreRefused(t *testing.T) {
	pool := newPool(t, newLake(t, create("t", "id INT")), Options{})

	for _, c := range []struct {
		statement string
		sentinel  error
		words     string
	}{
		{"FROM missing", ErrNotFound, "missing"},
		{"SELECT missing FROM t", ErrInvalid, "missing"},
		{"DELETE FROM t", ErrInvalid, "SELECT"},
	} {
		_, err := pool.Query(t.Context(), c.statement, nil, 1)
		assert.FailsAs(t, err, c.sentinel, c.words)
	}
}

func TestARequestCanOnlyLowerTheNodesLimits(t *testing.T) {
	node := handler{options: ServeOptions{Timeout: time.Minute, MaxRows: 100}}

	for _, c := range []struct {
		request *api.QueryRequest
		timeout time.Duration
		maxRows int64
	}{
		{&api.QueryRequest{}, time.Minute, 100},
		{&api.QueryRequest{Timeout: durationpb.New(time.Second), MaxRows: 5}, time.Second, 5},
		{&api.QueryRequest{Timeout: durationpb.New(time.Hour), MaxRows: 500}, time.Minute, 100},
		{&api.QueryRequest{Timeout: durationpb.New(-time.Second), MaxRows: -1}, time.Minute, 100},
	} {
		timeout, maxRows := node.limits(c.request)
		assert.Equal(t, "the timeout", timeout, c.timeout)
		assert.Equal(t, "the rows", maxRows, c.maxRows)
	}
}
