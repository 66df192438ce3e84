package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/store"
)

const (
	logFolder = "_delta_log/"
	// pastVersions sorts after the names of all versions, and before _last_checkpoint and the sidecars.
	pastVersions = logFolder + ":"

	versionDigits = 20
	// mostVersion leaves room to count on, and keeps a version from being taken for a time.
	mostVersion = 1<<40 - 1

	// A look asks for a short page, because whatever room is left is filled with the names of sidecars.
	shortPage = 50
	longPage  = 1000
)

var (
	partName   = regexp.MustCompile(`^\.checkpoint\.(\d{10})\.(\d{10})\.parquet$`)
	uniqueName = regexp.MustCompile(`^\.checkpoint\.[^./]+\.(json|parquet)$`)
)

// keyPrefix is how the keys of all of a version's files begin.
func keyPrefix(version int64) string { return fmt.Sprintf("%s%0*d", logFolder, versionDigits, version) }

func commitKey(version int64) string { return keyPrefix(version) + ".json" }

// lastCheckpoint returns the version that _last_checkpoint names, or 0 if it is missing or damaged.
// It is only a hint at where to start listing.
func (t *table) lastCheckpoint(ctx context.Context) (int64, error) {
	const mostBytes = 16 << 20
	data, err := t.folder.ReadAll(ctx, logFolder+"_last_checkpoint", mostBytes)
	if store.IsMissing(err) || errors.Is(err, store.ErrSize) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}

	var hint struct{ Version int64 }
	err = json.Unmarshal(data, &hint)
	isDamaged := err != nil || hint.Version < 0 || hint.Version > mostVersion
	if isDamaged {
		return 0, nil
	}
	return hint.Version, nil
}

// list lists the log from a version to its end, beginning with a page of some size.
func (t *table) list(ctx context.Context, from int64, pageSize int) (listing, error) {
	found := lister{listing: listing{from: from}, unfinished: map[partSet][]store.Info{}}
	after := keyPrefix(from)
	for {
		page, err := t.folder.List(ctx, logFolder, after, pageSize)
		if errors.Is(err, store.ErrNoRoot) {
			return listing{from: from}, nil
		}
		if err != nil {
			return listing{}, err
		}

		for _, file := range page {
			found.add(file)
			after = file.Key
		}
		if len(page) < pageSize || after > pastVersions {
			return found.listing, nil
		}
		pageSize = longPage
	}
}

// lister sorts the files of a log, which come in the order of their keys.
type lister struct {
	listing
	unfinished map[partSet][]store.Info
}

// partSet is one attempt at a checkpoint in several parts.
type partSet struct{ version, count int64 }

// add passes over all other files, such as checksums and compacted commits.
func (l *lister) add(file store.Info) {
	name := strings.TrimPrefix(file.Key, logFolder)
	if len(name) < versionDigits {
		return
	}
	number, err := strconv.ParseUint(name[:versionDigits], 10, 64)
	if err != nil || number > mostVersion {
		return
	}

	version := int64(number)
	suffix := name[versionDigits:]
	switch {
	case suffix == ".json":
		l.commits = append(l.commits, commitFile{version: version, Info: file})
	case file.Size == 0: // a checkpoint whose writer failed, or has only just begun
	case suffix == ".checkpoint.parquet":
		l.checkpoints = append(l.checkpoints, checkpoint{version: version, parts: []store.Info{file}})
	case uniqueName.MatchString(suffix):
		l.checkpoints = append(l.checkpoints, checkpoint{version: version, parts: []store.Info{file}, hasUniqueName: true})
	case partName.MatchString(suffix):
		l.addPart(version, partName.FindStringSubmatch(suffix), file)
	}
}

func (l *lister) addPart(version int64, match []string, file store.Info) {
	part, _ := strconv.ParseInt(match[1], 10, 64) // ten digits always fit
	count, _ := strconv.ParseInt(match[2], 10, 64)
	if part < 1 || part > count {
		return
	}

	set := partSet{version: version, count: count}
	l.unfinished[set] = append(l.unfinished[set], file)
	if int64(len(l.unfinished[set])) == count {
		l.checkpoints = append(l.checkpoints, checkpoint{version: version, parts: l.unfinished[set]})
		delete(l.unfinished, set)
	}
}
