package delta

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// commit is never changed once it has been read.
type commit struct {
	*actions
	version lakes.Version
}

func (h *history) readCommit(ctx context.Context, file commitFile) (*commit, error) {
	return h.commits.Load(ctx, idOf(file.Info), func() (c *commit, cost int64, err error) {
		err = h.stream(ctx, file.Info, func(r io.Reader) (err error) {
			c, err = parseCommit(r, file, h.folder.Location.Join(file.Key), h.access)
			return err
		})
		return c, costOf(file), err
	})
}

// costOf is about the memory that a commit takes once it is parsed.
func costOf(file commitFile) int64 { return 1<<10 + 2*file.Size }

func parseCommit(r io.Reader, file commitFile, origin store.Location, access lakes.Access) (*commit, error) {
	digest := newStamp(file.version)
	all, err := parseActions(io.TeeReader(r, digest), origin, access)
	if err != nil {
		return nil, err
	}
	if err := checkAddsOnce(all.files); err != nil {
		return nil, damaged(origin, err)
	}

	info := parseCommitInfo(all.commitInfo)
	changesData := func(f *fileAction) bool { return f.DataChange == nil || *f.DataChange }
	version := lakes.Version{
		ID:        file.version,
		Label:     label(file.version),
		Micros:    info.micros(file.Modified.UnixMicro()),
		Author:    info.UserName,
		Message:   info.UserMetadata,
		Stamp:     textOf(digest),
		KeepsRows: len(all.files) > 0 && !slices.ContainsFunc(all.files, changesData),
		Changes:   []lakes.Change{info.change(all)},
	}
	return &commit{actions: all, version: version}, nil
}

// commitInfo is what writers usually say of a commit.
type commitInfo struct {
	InCommitTimestamp int64          `json:"inCommitTimestamp"`
	Timestamp         int64          `json:"timestamp"`
	UserName          string         `json:"userName"`
	UserMetadata      string         `json:"userMetadata"`
	Operation         string         `json:"operation"`
	Metrics           map[string]any `json:"operationMetrics"`
}

// parseCommitInfo leaves out the fields that have another type, since the protocol allows any JSON here.
func parseCommitInfo(text json.RawMessage) (info commitInfo) {
	_ = json.Unmarshal(text, &info)
	return info
}

func (info commitInfo) micros(fileMicros int64) int64 {
	const endOfYear9999 = 253_402_300_800_000
	for _, millis := range []int64{info.InCommitTimestamp, info.Timestamp} {
		if 0 < millis && millis < endOfYear9999 {
			return millis * 1000
		}
	}
	return fileMicros
}

// change counts an updated row as both deleted and inserted. Spark and delta-rs each have their own names for the counts.
func (info commitInfo) change(all *actions) lakes.Change {
	inserted := info.count("numTargetRowsInserted", "num_target_rows_inserted", "numOutputRows", "num_added_rows")
	deleted := info.count("numTargetRowsDeleted", "num_target_rows_deleted", "numDeletedRows", "num_deleted_rows")
	updated := info.count("numTargetRowsUpdated", "num_target_rows_updated", "numUpdatedRows", "num_updated_rows")
	return lakes.Change{
		Table:        lakes.OnlyTable,
		Operation:    strings.ToLower(info.Operation),
		RowsInserted: inserted + updated,
		RowsDeleted:  deleted + updated,
		FilesAdded:   int64(all.added),
		FilesRemoved: int64(all.removed),
	}
}

// count returns the first of some metrics that the commit has, or zero.
func (info commitInfo) count(metrics ...string) int64 {
	const most = math.MaxInt64 / 4
	for _, name := range metrics {
		value, isNumber := info.Metrics[name].(float64)
		if text, isText := info.Metrics[name].(string); isText {
			whole, err := strconv.ParseInt(text, 10, 64)
			value = float64(whole)
			isNumber = err == nil
		}
		if isNumber && 0 <= value && value < most {
			return int64(value)
		}
	}
	return 0
}
