package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// An upload's id is the hash of its bytes, this separator, and something random.
const (
	uploadSeparator = "."
	uploadLife      = time.Hour
)

// upload is a file that waits on the writer's disk for a commit.
type upload struct {
	name, path string
	size       int64
	// head is the snapshot when it began to arrive.
	head    int64
	arrived time.Time
}

// Upload takes a file.
func (s *Service) Upload(name string, body io.Reader) (*api.UploadResponse, error) {
	u := &upload{name: name, path: s.Scratch.Name(), head: s.head.Load().Snapshot}
	file, err := os.OpenFile(u.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	u.size, err = io.Copy(io.MultiWriter(file, hash), body)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("upload of %s: %w", name, err), os.Remove(u.path))
	}
	id := fmt.Sprintf("%.16x%s%s", hash.Sum(nil), uploadSeparator, rand.Text()[:12])
	s.mu.Lock()
	defer s.mu.Unlock()
	u.arrived, s.uploads[id] = time.Now(), u
	return &api.UploadResponse{Upload: id, Size: u.size}, nil
}

// expireUploads deletes the uploads that no commit has come for.
func (s *Service) expireUploads() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, u := range s.uploads {
		if time.Since(u.arrived) > uploadLife {
			delete(s.uploads, id)
			_ = os.Remove(u.path) // the writer's whole folder goes when it stops
		}
	}
}

// claimInputs takes a request's uploads for it alone.
func (s *Service) claimInputs(j *job, r *api.CommitRequest) (inputs plan.Inputs, release func()) {
	claimed := map[string]*upload{}
	inputs.Since, inputs.Places = math.MaxInt64, s.Places
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range r.Files() {
		if u := s.uploads[file.GetUpload()]; u != nil {
			claimed[file.GetUpload()], inputs.Since = u, min(inputs.Since, u.head)
			delete(s.uploads, file.GetUpload())
		}
	}
	inputs.Open = func(ctx context.Context, file *api.File) (in stage.Input, err error) {
		in = stage.Input{Name: file.Name, Constants: file.Constants}
		if file.GcMayDelete && file.GetObject() == "" {
			return in, fault.Usage.Errorf("gc_may_delete is only for an object under the root")
		}
		switch source := file.Source.(type) {
		case *api.File_Upload:
			u := claimed[source.Upload]
			if u == nil {
				return in, fault.NotFound.Errorf("the upload %q is unknown: a commit has used it, or it has expired, or the writer has restarted; upload the file again", source.Upload)
			}
			in.Name, in.File = cmp.Or(in.Name, u.name, "the upload"), stage.Local(u.path, u.size)
		case *api.File_Data:
			in.Name = cmp.Or(in.Name, "the data")
			in.File, err = j.FromBytes(source.Data)
		case *api.File_Object:
			if in.Name = cmp.Or(in.Name, source.Object); store.IsOutside(source.Object) || store.CheckKey(source.Object) != nil {
				return in, fault.Invalid.Errorf("%q is not a key under the root", source.Object)
			}
			in.File, err = s.register(ctx, j, source.Object, file)
		case *api.File_Url:
			if in.Name = cmp.Or(in.Name, source.Url); !store.IsOutside(source.Url) {
				return in, fault.Usage.Errorf("%q is neither an absolute path nor a URL", source.Url)
			}
			in.File, err = s.register(ctx, j, source.Url, file)
		default:
			err = fault.Usage.Errorf("a file needs an upload, data, an object or a url; the writer never opens a client's path")
		}
		return in, err
	}
	return inputs, func() {
		for _, u := range claimed {
			_ = os.Remove(u.path) // the writer's whole folder goes when it stops
		}
	}
}

// register pins an existing object by its size and version.
func (s *Service) register(ctx context.Context, j *job, name string, file *api.File) (*stage.File, error) {
	objects, key, err := s.Places.Find(name)
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	if name = s.Places.Name(objects.Location.Join(key)); gc.IsReserved(s.Lake(), name) {
		return nil, fault.Invalid.Errorf("%s is one of rlfs's own objects, and cannot be registered", name)
	}
	info, err := objects.Stat(ctx, key)
	switch {
	case errors.Is(err, store.ErrSize) && file.MayBeEmpty:
		return &stage.File{}, nil
	case errors.Is(err, store.ErrSize):
		return nil, fault.Invalid.Errorf("%s: it is empty (0 bytes), and a Parquet file never is", name)
	case errors.Is(err, store.ErrNotFound):
		return nil, fault.NotFound.Errorf("%s", err.Error())
	case err == nil && info.Version == "":
		return nil, fault.Invalid.Errorf("%s: the store gives it no ETag, so a change to it could not be noticed; append a copy instead", name)
	}
	return j.Register(name, info, file.GcMayDelete), err
}

// allow adds to the places that the writer may read, at the word of a client who is the same user.
func (s *Service) allow(ctx context.Context, caller Caller, prefixes ...string) error {
	for _, text := range prefixes {
		prefix, err := store.Parse(text)
		if err != nil {
			return err
		}
		if !caller.Local {
			if _, _, err := s.Places.Find(prefix.Join("_").String()); err != nil {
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
