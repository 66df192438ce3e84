package hive

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/api"
)

// Search finds the data in the files and the folders of one request. It is not safe for concurrent use.
type Search struct {
	// Notices are what the user should know of what was found, and passed over.
	Notices []string

	endings []string
	// lakes and finished remember, by folder, what has been looked up.
	lakes    map[string]*Lake
	finished map[string]bool
	// seen has every file so far, and sawRepeat is set once one has come twice.
	seen      map[string]bool
	sawRepeat bool
}

// NewSearch returns a search for files with the given endings. A name without any counts as data too.
func NewSearch(endings []string) *Search {
	return &Search{endings: endings, lakes: map[string]*Lake{}, finished: map[string]bool{}, seen: map[string]bool{}}
}

// Entry is a file in a folder.
type Entry struct {
	// Path is relative to the folder.
	Path         string
	Size         int64
	Version      string
	Modified     time.Time
	IsFolderLink bool
}

// Data is what a file's place says of it.
type Data struct {
	// Constants are the columns in its path, outermost first.
	Constants []*api.Constant
	// MayBeEmpty is set for a tiny part of a job that finished.
	MayBeEmpty bool
}

// Describe adds what is known of a file to its entry in a request.
func (d Data) Describe(file *api.File) *api.File {
	file.Constants = slices.Concat(d.Constants, file.Constants) // the later of two wins
	file.MayBeEmpty = file.MayBeEmpty || d.MayBeEmpty
	return file
}

// File describes a file that the user named.
func (s *Search) File(ctx context.Context, file Target, size int64) Data {
	if IsParquetName(file.Path) {
		s.remarkOnLake(ctx, file)
	}
	s.remarkOnPath(file.Place, file.Path)

	return Data{
		Constants:  file.parent().constants(),
		MayBeEmpty: s.mayBeEmpty(ctx, file.Place, file.Path, size),
	}
}

// remarkOnPath tells of a file that has been found before, and of a key whose value can mean two things.
func (s *Search) remarkOnPath(place Place, file string) {
	name := place.Name(file)
	if s.seen[name] && !s.sawRepeat {
		s.sawRepeat = true
		s.notice("%s is given more than once, as others may be; unless it is adopted in place, its rows are loaded each time", name)
	}
	s.seen[name] = true

	if strings.Contains(file, "=NULL/") {
		s.notice("a folder key=NULL is taken for no value, as DuckDB reads it; if the value is the text NULL, rename the folder to key=%%4EULL")
	}
}

// remarkOnLake does not refuse, since the user may have asked the table which of its files are live.
func (s *Search) remarkOnLake(ctx context.Context, file Target) {
	found := s.lakeAround(ctx, file.Place, path.Dir(file.Path))
	if found == nil {
		found = LakeOfFile(file.Place.Name(file.Path))
	}

	if found != nil {
		s.notice("%s holds files of %s, which also keep rows that were deleted or replaced; those named are loaded whole", found.Folder, found.Kind)
	}
}

func (s *Search) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(s.Notices, text) {
		s.Notices = append(s.Notices, text)
	}
}

func (s *Search) mayBeEmpty(ctx context.Context, place Place, file string, size int64) bool {
	const compressedNothing = 256 // gzip's header may hold a name
	if size > compressedNothing {
		return false
	}
	return s.isFinished(ctx, place, path.Dir(file))
}

// isFinished reports whether a job has marked a folder, or the table that it is a partition of, as complete.
func (s *Search) isFinished(ctx context.Context, place Place, folder string) bool {
	key := place.Name(folder)
	finished, known := s.finished[key]
	if known {
		return finished
	}

	finished = place.HasFile(ctx, path.Join(folder, successMarker))
	if !finished && IsKey(folder) {
		finished = s.isFinished(ctx, place, path.Dir(folder))
	}
	s.finished[key] = finished
	return finished
}
