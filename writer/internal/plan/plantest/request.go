package plantest

import (
	"cmp"
	"context"
	"math"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Request is a commit on its way. It keeps its job and its memory from one attempt to the next.
type Request struct {
	Job     *stage.Job
	Options plan.Options
	// Draft fills each attempt's plan.
	Draft func(context.Context, *plan.Plan) error
	// Since is the head when the request's files began to arrive.
	Since int64
	// Result is set by an Apply that succeeds.
	Result *plan.Result

	lake   *Lake
	branch *catalog.BranchRecord
	memory plan.Memory
	plan   *plan.Plan
}

// Request starts a request. Each mutation is an api.Mutation in protobuf's text format, in which a CSV file
// can be read at a glance. A file's upload is the key of an object under the root, whose bytes are copied.
func (l *Lake) Request(mutations ...string) *Request {
	l.t.Helper()
	parsed := make([]*api.Mutation, len(mutations))
	for i, text := range mutations {
		parsed[i] = &api.Mutation{}
		rig.Check(l.t, prototext.Unmarshal([]byte(text), parsed[i]))
	}

	r := &Request{Job: l.Shop.NewJob(), Since: math.MaxInt64, lake: l, branch: l.Catalog().BranchRecord()}
	l.t.Cleanup(r.Job.Close)
	r.Draft = func(ctx context.Context, p *plan.Plan) error {
		return p.Mutate(ctx, parsed, plan.Inputs{Open: r.open, Places: l.Places, Since: r.Since})
	}
	return r
}

// Must commits each mutation as a request of its own.
func (l *Lake) Must(mutations ...string) {
	l.t.Helper()
	for _, mutation := range mutations {
		r := l.Request(mutation)
		rig.Check(l.t, r.Plan())
		rig.Check(l.t, l.Commit(l.t.Context(), r.Apply))
	}
}

// Plan makes an attempt's plan on the current state, and stores its files.
func (r *Request) Plan() error {
	ctx := r.lake.t.Context()
	line, err := r.lake.mainLine().SameBranch(r.branch)
	if err != nil {
		return err
	}
	p, err := plan.New(r.Job, &r.memory, line, r.Options)
	if err != nil {
		return err
	}
	if err := r.Draft(ctx, p); err != nil {
		return err
	}

	r.plan = p
	return p.Finish(ctx)
}

// Apply is the Edit that writes the last plan.
func (r *Request) Apply(ctx context.Context, main *catalog.Txn) error {
	return main.OnBranch(r.branch, func(txn *catalog.Txn) (err error) {
		r.Result, err = r.plan.Apply(ctx, txn, r.lake.Now.UnixMicro())
		return err
	})
}

func (r *Request) open(ctx context.Context, file *api.File) (stage.Input, error) {
	opened, err := r.openSource(ctx, file)
	if err != nil {
		return stage.Input{}, err
	}
	name := cmp.Or(file.Name, file.GetObject(), file.GetUpload(), "in.csv")
	return stage.Input{Name: name, File: opened, Constants: file.Constants}, nil
}

func (r *Request) openSource(ctx context.Context, file *api.File) (*stage.File, error) {
	switch source := file.Source.(type) {
	case *api.File_Object:
		return r.Job.Register(ctx, source.Object, file.GcMayDelete)
	case *api.File_Url:
		return r.Job.Register(ctx, source.Url, file.GcMayDelete)
	case *api.File_Upload:
		data, err := r.lake.Places.Root.ReadAll(ctx, source.Upload, math.MaxInt32)
		if err != nil {
			return nil, err
		}
		return r.Job.FromBytes(data)
	}
	return r.Job.FromBytes(file.GetData())
}
