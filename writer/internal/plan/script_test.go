package plan_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// TestScripts runs the files in testdata, each on a lake of its own. A case is a command, its input, a line
// "----" and the exact outcome. With -rewrite, the outcomes are written instead; read the diff.
//
// These commands take mutations, one a line, in protobuf's text format:
//
//	given    commits each line on its own, and shows what has changed
//	commit   commits all lines as one request, and shows its outcome
//	try      is commit, but leaves the lake as it was
//	each     is try for each line on its own, and shows no tables
//	hold     plans a request, but does not apply it yet
//
// They take the options reopen, if-snapshot=N, and since=N, the head when the files began to arrive. A file's
// rows are shown sorted, unless in-order is given. The other commands are:
//
//	hold-batch table=T [producer=P from=N to=N] [seal-before=V]   is hold for a stream's batch, given as CSV
//	hold-merge table=T files=N,N                                  is hold for a background merge
//	resume        applies the held request, and plans it again if it must be redone
//	put           writes Parquet objects, each line being "KEY QUERY"
//	remove        deletes objects, one a line
//	wait for=D    moves the clock on
//	estimate table=T
//	show          shows the whole lake
//	collect       runs gc with no grace, and says how many data objects went
//
// Every command takes branch=NAME. A last line "check SQL" is a check on the request.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := &script{Lake: plantest.New(t), read: map[uint64][]string{}}
		datadriven.RunTest(t, path, s.run)
	})
}

type script struct {
	*plantest.Lake
	t       *testing.T
	held    *plantest.Request
	inOrder bool
	// read has the rows of the files that have been shown, by their nonces.
	read map[uint64][]string
}

func (s *script) run(t *testing.T, d *datadriven.TestData) string {
	s.t = t
	s.inOrder = d.HasArg("in-order")
	s.Branch = argument[string](t, d, "branch")
	lines := slices.DeleteFunc(strings.Split(d.Input, "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "check ") })

	switch d.Cmd {
	case "given":
		before := s.describe()
		s.Must(lines...)
		return fmt.Sprintf("head %d\n%s", s.Catalog().Head.Snapshot, s.describe().since(before))
	case "commit":
		return s.commit(s.request(d, lines...))
	case "try":
		return s.try(s.request(d, lines...), true)
	case "each":
		var outcomes strings.Builder
		for _, line := range lines {
			outcomes.WriteString(s.try(s.request(d, line), false))
		}
		return outcomes.String()
	case "hold":
		return s.hold(s.request(d, lines...))
	case "hold-batch":
		return s.hold(s.batch(d))
	case "hold-merge":
		return s.hold(s.merge(d))
	case "resume":
		return s.resume()
	case "put":
		for _, line := range lines {
			key, query, _ := strings.Cut(line, " ")
			s.Put(key, s.Parquet(query))
		}
	case "remove":
		for _, key := range lines {
			rig.Check(t, s.Places.Root.Delete(t.Context(), key))
		}
	case "wait":
		length, err := time.ParseDuration(argument[string](t, d, "for"))
		rig.Check(t, err)
		s.Now = s.Now.Add(length)
	case "show":
		return s.describe().since(nil)
	case "collect":
		return s.collect()
	case "estimate":
		gain, err := plan.EstimateCompaction(t.Context(), s.Catalog(), s.Table(argument[string](t, d, "table")))
		rig.Check(t, err)
		return fmt.Sprintf("files after: %d, straddling: %d, dead bytes: %t", gain.FilesAfter, gain.Straddling, gain.DeadBytes > 0)
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
	}
	return ""
}

func (s *script) collect() string {
	writer := gc.Writer{Log: s.Log, Commit: s.Commit, Floor: s.NextObject()}
	report, err := gc.Run(s.t.Context(), s.Places.Root, writer, s.Now, 0)
	rig.Check(s.t, err)
	s.CheckCatalog()
	clear(s.read)
	return fmt.Sprint("data objects freed: ", report.Data.Objects)
}

// argument returns a command's argument, or zero if it has none of that name.
func argument[T any](t *testing.T, d *datadriven.TestData, name string) (value T) {
	if d.HasArg(name) {
		d.ScanArgs(t, name, &value)
	}
	return value
}

func (s *script) request(d *datadriven.TestData, mutations ...string) *plantest.Request {
	r := s.Request(mutations...)
	r.Options.Reopen = d.HasArg("reopen")
	if d.HasArg("if-snapshot") {
		r.Options.IfSnapshot = new(int64(argument[int](s.t, d, "if-snapshot")))
	}
	if _, check, hasCheck := strings.Cut(d.Input, "\ncheck "); hasCheck {
		r.Options.Checks = []string{check}
	}
	if d.HasArg("since") {
		r.Since = int64(argument[int](s.t, d, "since"))
	}
	return r
}

// batch checks rows against a table as it is now, as a stream does before it plans their commit.
func (s *script) batch(d *datadriven.TestData) *plantest.Request {
	r := s.request(d)
	table := s.Table(argument[string](s.t, d, "table"))
	definition, err := s.Catalog().Definition(s.t.Context(), table.ID, table.Definition)
	rig.Check(s.t, err)

	file, err := r.Job.FromBytes([]byte(d.Input + "\n"))
	rig.Check(s.t, err)
	intake, err := r.Job.Take(s.t.Context(), stage.Input{Name: "in.csv", File: file}, definition)
	rig.Check(s.t, err)

	batch := plan.Batch{
		Table:      table.ID,
		Definition: definition,
		Files:      intake.Files,
		Producer:   argument[string](s.t, d, "producer"),
		From:       int64(argument[int](s.t, d, "from")),
		To:         int64(argument[int](s.t, d, "to")),
	}
	if d.HasArg("seal-before") {
		batch.SealBefore, err = partitioning.KeysOf(definition)[0].Parse(argument[string](s.t, d, "seal-before"))
		rig.Check(s.t, err)
	}
	r.Draft = func(ctx context.Context, p *plan.Plan) error { return p.Capture(ctx, batch) }
	return r
}

func (s *script) merge(d *datadriven.TestData) *plantest.Request {
	table := s.Table(argument[string](s.t, d, "table"))
	entries, err := s.Catalog().Files(s.t.Context(), table)
	rig.Check(s.t, err)

	numbers := strings.Split(argument[string](s.t, d, "files"), ",")
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return !slices.Contains(numbers, fmt.Sprint(e.Number)) })

	r := s.request(d)
	r.Draft = func(ctx context.Context, p *plan.Plan) error { return p.Merge(ctx, table.ID, entries) }
	return r
}

func (s *script) try(r *plantest.Request, showTables bool) string {
	if err := r.Plan(); err != nil {
		return refusal(err)
	}

	var before description
	if showTables {
		before = s.describe()
	}
	var shown string
	err := s.Rehearse(r.Apply, func() {
		s.CheckCatalog()
		shown = outcome(r)
		if showTables {
			shown += s.feedRows(r.Result) + s.describe().since(before)
		}
	})
	if err != nil {
		return refusal(err)
	}
	return shown
}

func (s *script) commit(r *plantest.Request) string {
	if err := r.Plan(); err != nil {
		return refusal(err)
	}
	shown, err := s.apply(r)
	if err != nil {
		return refusal(err)
	}
	return shown
}

func (s *script) apply(r *plantest.Request) (string, error) {
	before := s.describe()
	if err := s.Commit(s.t.Context(), r.Apply); err != nil {
		return "", err
	}
	s.CheckCatalog()
	return outcome(r) + s.feedRows(r.Result) + s.describe().since(before), nil
}

func (s *script) hold(r *plantest.Request) string {
	s.held = r
	if err := r.Plan(); err != nil {
		return refusal(err)
	}
	return ""
}

// resume also says how many objects a second attempt wrote, which shows what work it was spared.
func (s *script) resume() string {
	shown, err := s.apply(s.held)
	if err == nil {
		return shown
	}
	if !errors.Is(err, plan.ErrRedo) {
		return refusal(err)
	}

	first := s.NextObject()
	shown = s.commit(s.held)
	return fmt.Sprintf("redo, objects written: %d\n%s", s.NextObject().Count-first.Count, shown)
}
