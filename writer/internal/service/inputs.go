package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// inputs is how a plan gets at the files that its request names.
func (s *Service) inputs(j *job, claimed claimedUploads) plan.Inputs {
	open := func(ctx context.Context, file *api.File) (stage.Input, error) {
		content, defaultName, err := s.openSource(ctx, j, claimed, file)
		if err != nil {
			return stage.Input{}, err
		}
		return stage.Input{Name: cmp.Or(file.Name, defaultName), File: content, Constants: file.Constants}, nil
	}
	return plan.Inputs{Since: claimed.since(), Places: s.Places, Open: open}
}

// openSource returns a file's bytes, and what messages call it if the request gives it no name.
func (s *Service) openSource(ctx context.Context, j *job, claimed claimedUploads, file *api.File) (*stage.File, string, error) {
	if file.GcMayDelete && file.GetObject() == "" {
		return nil, "", fault.Usage.Errorf("gc_may_delete is only for an object under the root")
	}

	switch source := file.Source.(type) {
	case *api.File_Upload:
		u, ok := claimed[source.Upload]
		if !ok {
			return nil, "", fault.NotFound.Errorf("the upload %q is unknown: a commit has used it, or it has expired, or the writer has restarted; upload the file again", source.Upload)
		}
		return stage.Local(u.path, u.size), cmp.Or(u.name, "the upload"), nil

	case *api.File_Data:
		content, err := j.FromBytes(source.Data)
		return content, "the data", err

	case *api.File_Object:
		if store.IsOutside(source.Object) || store.CheckKey(source.Object) != nil {
			return nil, "", fault.Invalid.Errorf("%q is not a key under the root", source.Object)
		}
		content, err := s.register(ctx, j, source.Object, file)
		return content, source.Object, err

	case *api.File_Url:
		if !store.IsOutside(source.Url) {
			return nil, "", fault.Usage.Errorf("%q is neither an absolute path nor a URL", source.Url)
		}
		content, err := s.register(ctx, j, source.Url, file)
		return content, source.Url, err
	}
	return nil, "", fault.Usage.Errorf("a file needs an upload, data, an object or a url; the writer never opens a client's path")
}

// register pins an existing object by its size and version.
func (s *Service) register(ctx context.Context, j *job, given string, file *api.File) (*stage.File, error) {
	objects, key, err := s.Places.Find(given)
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	name := s.Places.Name(objects.Location.Join(key))
	if gc.IsReserved(s.Lake(), name) {
		return nil, fault.Invalid.Errorf("%s is one of rlfs's own objects, and cannot be registered", name)
	}

	registered, err := j.Register(ctx, name, file.GcMayDelete)
	isEmpty := errors.Is(err, store.ErrSize)
	switch {
	case isEmpty && file.MayBeEmpty:
		return &stage.File{}, nil
	case isEmpty:
		return nil, fault.Invalid.Errorf("%s: it is empty (0 bytes), and a Parquet file never is", name)
	case errors.Is(err, store.ErrNotFound):
		return nil, fault.NotFound.Errorf("%s", err.Error())
	case errors.Is(err, stage.ErrNoETag):
		return nil, fault.Invalid.Errorf("%w; append a copy instead", err)
	}
	return registered, err
}

// allow adds to the places that the writer may read, at the word of a client who is the same user.
// Any other client may only name places that are allowed already.
func (s *Service) allow(ctx context.Context, caller Caller, prefixes ...string) error {
	for _, text := range prefixes {
		prefix, err := store.Parse(text)
		if err != nil {
			return err
		}

		if !caller.Local {
			if !s.isAllowed(prefix) {
				return fault.Invalid.Errorf("%s lies outside the root; start the writer with ‹allow_data› for it", prefix)
			}
			continue
		}
		if err := s.Places.Allow(ctx, prefix); err != nil {
			return err
		}
		if s.Allowed != nil {
			s.Allowed(s.Lake(), prefix)
		}
	}
	return nil
}

// isAllowed reports whether the writer may read the objects under a prefix.
func (s *Service) isAllowed(prefix store.Location) bool {
	anyObject := prefix.Join("_")
	_, _, err := s.Places.Find(anyObject.String())
	return err == nil
}
