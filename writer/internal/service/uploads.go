package service

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/api"
)

// An upload's id is the hash of its bytes, this separator, and something random.
const (
	uploadSeparator = "."
	uploadLife      = time.Hour
)

// contentHash is the part of an upload's id that its bytes decide.
func contentHash(id string) string {
	hash, _, _ := strings.Cut(id, uploadSeparator)
	return hash
}

// upload is a file that waits on the writer's disk for a commit.
type upload struct {
	name, path string
	size       int64
	// head is the snapshot when it began to arrive.
	head    int64
	arrived time.Time
}

// remove may fail unnoticed, since the writer's whole folder goes when it stops.
func (u *upload) remove() { _ = os.Remove(u.path) }

// Upload copies a file to the writer's own folder, in one pass, and returns the id that a commit names it by.
//
// It copies even a file of this machine's. A commit reads its input several times: to check it, to
// measure it and to store it. Those reads would not agree if the file's owner changed it between them.
func (s *Service) Upload(name string, body io.Reader) (*api.UploadResponse, error) {
	u := &upload{name: name, path: s.Scratch.Name(), head: s.head.Load().Snapshot}
	file, err := os.OpenFile(u.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}

	hash := sha256.New()
	u.size, err = io.Copy(io.MultiWriter(file, hash), body)
	err = errors.Join(err, file.Close())
	if err != nil {
		u.remove()
		return nil, fmt.Errorf("upload of %s: %w", name, err)
	}

	id := fmt.Sprintf("%.16x%s%s", hash.Sum(nil), uploadSeparator, rand.Text()[:12])
	u.arrived = time.Now()
	s.uploads.add(id, u)
	return &api.UploadResponse{Upload: id, Size: u.size}, nil
}

// uploads are those that no commit has claimed yet. The zero value is empty.
type uploads struct {
	mu   sync.Mutex
	byID map[string]*upload
}

func (waiting *uploads) add(id string, u *upload) {
	waiting.mu.Lock()
	defer waiting.mu.Unlock()

	if waiting.byID == nil {
		waiting.byID = map[string]*upload{}
	}
	waiting.byID[id] = u
}

// expire deletes the uploads that no commit has come for.
func (waiting *uploads) expire() {
	waiting.mu.Lock()
	defer waiting.mu.Unlock()

	for id, u := range waiting.byID {
		if time.Since(u.arrived) > uploadLife {
			delete(waiting.byID, id)
			u.remove()
		}
	}
}

// claim gives the uploads among some files to one request, which removes them when it ends.
func (waiting *uploads) claim(files []*api.File) claimedUploads {
	waiting.mu.Lock()
	defer waiting.mu.Unlock()

	claimed := claimedUploads{}
	for _, file := range files {
		id := file.GetUpload()
		if u, ok := waiting.byID[id]; ok {
			claimed[id] = u
			delete(waiting.byID, id)
		}
	}
	return claimed
}

// claimedUploads are one request's, by id.
type claimedUploads map[string]*upload

// since is the snapshot when the first of them began to arrive, or the highest number if there are none.
func (claimed claimedUploads) since() int64 {
	since := int64(math.MaxInt64)
	for _, u := range claimed {
		since = min(since, u.head)
	}
	return since
}

func (claimed claimedUploads) remove() {
	for _, u := range claimed {
		u.remove()
	}
}
