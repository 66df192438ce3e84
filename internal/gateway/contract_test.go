package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
)

func TestTheContractOfAFront(t *testing.T) {
	vfstest.TestFront(t, func(t *testing.T, tree *vfs.Tree) vfstest.Front {
		return vfstest.Front{FS: bucketFS{serve(t, tree).Client}, Base: "s3://lake", Stale: errChanged, Invalid: fs.ErrInvalid, IsBucket: true}
	})
}

// bucketFS is a bucket as an fs.FS, by S3's own calls alone.
type bucketFS struct{ *s3.Client }

var errChanged = errors.New("the object has changed")

func statusOf(err error) int {
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return failed.HTTPStatusCode()
	}
	return 0
}

func asFSError(err error) error {
	switch statusOf(err) {
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusBadRequest:
		return fs.ErrInvalid
	case http.StatusServiceUnavailable:
		return errors.New(err.Error())
	}
	panic(fmt.Sprint("the contract has no such failure: ", err))
}

func (b bucketFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	if name == "." {
		return b.openFolder(name, ""), nil
	}

	head, err := b.HeadObject(context.Background(), &s3.HeadObjectInput{Bucket: bucket, Key: &name})
	if err == nil {
		file := &bucketFile{bucketFS: b, key: name, etag: head.ETag, bucketInfo: bucketInfo{path.Base(name), *head.ContentLength, *head.LastModified}}
		file.section = io.NewSectionReader(file, 0, *head.ContentLength)
		return file, nil
	}
	if statusOf(err) != http.StatusNotFound {
		return nil, asFSError(err)
	}

	beside, err := b.ListObjectsV2(context.Background(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &name, Delimiter: new("/")})
	if err != nil {
		return nil, asFSError(err)
	}
	if !slices.ContainsFunc(beside.CommonPrefixes, func(p types.CommonPrefix) bool { return *p.Prefix == name+"/" }) {
		return nil, fs.ErrNotExist
	}
	return b.openFolder(name, name+"/"), nil
}

// bucketInfo is a folder's if it has no time.
type bucketInfo struct {
	name     string
	size     int64
	modified time.Time
}

func (i bucketInfo) Name() string               { return i.name }
func (i bucketInfo) Size() int64                { return i.size }
func (i bucketInfo) ModTime() time.Time         { return i.modified }
func (i bucketInfo) IsDir() bool                { return i.modified.IsZero() }
func (i bucketInfo) Sys() any                   { return nil }
func (i bucketInfo) Stat() (fs.FileInfo, error) { return i, nil }
func (i bucketInfo) Close() error               { return nil }

func (i bucketInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

type bucketFile struct {
	bucketFS
	bucketInfo
	key     string
	etag    *string
	section *io.SectionReader
}

func (f *bucketFile) Read(buffer []byte) (int, error) { return f.section.Read(buffer) }

func (f *bucketFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	wanted := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(buffer))-1)
	got, err := f.GetObject(context.Background(), &s3.GetObjectInput{Bucket: bucket, Key: &f.key, IfMatch: f.etag, Range: &wanted})
	switch status := statusOf(err); {
	case status == http.StatusRequestedRangeNotSatisfiable:
		return 0, io.EOF
	case status == http.StatusPreconditionFailed, status == http.StatusNotFound:
		return 0, errChanged
	case err != nil:
		return 0, asFSError(err)
	}
	defer got.Body.Close()

	count, err := io.ReadFull(got.Body, buffer[:*got.ContentLength])
	if err == nil && count < len(buffer) {
		err = io.EOF
	}
	return count, err
}

type bucketFolder struct {
	bucketInfo
	prefix  string
	pages   *s3.ListObjectsV2Paginator
	waiting []fs.DirEntry
}

func (b bucketFS) openFolder(name, prefix string) *bucketFolder {
	pages := s3.NewListObjectsV2Paginator(b, &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &prefix, Delimiter: new("/")})
	return &bucketFolder{bucketInfo: bucketInfo{name: path.Base(name)}, prefix: prefix, pages: pages}
}

func (f *bucketFolder) Read([]byte) (int, error) { return 0, vfs.ErrIsDirectory }

func (f *bucketFolder) ReadDir(most int) ([]fs.DirEntry, error) {
	for f.pages.HasMorePages() && (most <= 0 || len(f.waiting) < most) {
		page, err := f.pages.NextPage(context.Background())
		if err != nil {
			return nil, asFSError(err)
		}
		for _, file := range page.Contents {
			f.waiting = append(f.waiting, fs.FileInfoToDirEntry(bucketInfo{strings.TrimPrefix(*file.Key, f.prefix), *file.Size, *file.LastModified}))
		}
		for _, folder := range page.CommonPrefixes {
			f.waiting = append(f.waiting, fs.FileInfoToDirEntry(bucketInfo{name: path.Base(*folder.Prefix)}))
		}
	}

	count := len(f.waiting)
	if most > 0 && count == 0 {
		return nil, io.EOF
	}
	if most > 0 {
		count = min(count, most)
	}
	given := f.waiting[:count]
	f.waiting = f.waiting[count:]
	return given, nil
}
