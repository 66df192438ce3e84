package deltalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// actionsSQL is a checkpoint's columns. Each row has one action, and readers take the actions that are left out for NULL.
const actionsSQL = `
	protocol STRUCT(minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[]),
	metaData STRUCT(
		id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options MAP(VARCHAR, VARCHAR)),
		schemaString VARCHAR, partitionColumns VARCHAR[], createdTime BIGINT, configuration MAP(VARCHAR, VARCHAR)),
	"add" STRUCT(
		path VARCHAR, partitionValues MAP(VARCHAR, VARCHAR), size BIGINT, modificationTime BIGINT, dataChange BOOLEAN, stats VARCHAR)`

// none is an empty list or map.
var none = footer.Values{}

// Part renders a part of the checkpoint.
func (l *Log) Part(ctx context.Context, part int) ([]byte, error) {
	files, err := l.filesOf(ctx, part)
	if err != nil {
		return nil, err
	}
	sample := files
	if l.Parts() > 1 {
		sample, err = l.sample(ctx)
		if err != nil {
			return nil, err
		}
	}

	actions, err := ddl.ParseColumns(actionsSQL)
	if err != nil {
		return nil, err
	}
	return footer.Literal(actions, l.rows(part, files, chooseIndex(l.leaves, sample)))
}

func (l *Log) rows(part int, files []description.File, withStats index) []footer.Values {
	var rows []footer.Values
	if part == 0 {
		rows = append(rows, footer.Values{l.protocol(), nil, nil}, footer.Values{nil, l.metadata(withStats), nil})
	}

	var stats []byte
	for _, file := range files {
		stats = withStats.appendStats(stats[:0], file)
		rows = append(rows, footer.Values{nil, nil, l.add(file, string(stats))})
	}
	return rows
}

// protocol asks no more of a reader than the columns need.
func (l *Log) protocol() footer.Values {
	hasNoZone := func(leaf schema.Path) bool { return typeOfLeaf(leaf.Column()) == timestampNTZ }
	if !slices.ContainsFunc(l.leaves, hasNoZone) {
		return footer.Values{int32(1), int32(2), nil, nil}
	}
	features := footer.Values{"timestampNtz"}
	return footer.Values{int32(3), int32(7), features, features}
}

// metadata has no partition columns. The files hold every column, and their stats prune as well as partition values would.
func (l *Log) metadata(withStats index) footer.Values {
	var comment any
	if l.table.Comment != "" {
		comment = l.table.Comment
	}
	format := footer.Values{"parquet", none}
	key, value := withStats.property()
	configuration := footer.Values{footer.Values{key, value}}
	return footer.Values{l.id(), l.table.Name.Name, comment, format, l.schemaString, none, l.state.Time.UnixMilli(), configuration}
}

// id differs from state to state, since no commits lead from one to the next: to Delta, the table was made anew.
func (l *Log) id() string {
	state := fmt.Sprintf("rlfs %s %d %d %d %s", l.table.Name, l.state.Version, l.state.Time.UnixMicro(), l.state.Files, l.schemaString)
	return uuid.NewSHA1(uuid.Nil, []byte(state)).String()
}

func (l *Log) add(file description.File, stats string) footer.Values {
	const dataChange = false // as in every checkpoint
	return footer.Values{l.state.DataFolder + "/" + file.Name, none, file.Size, l.state.Time.UnixMilli(), dataChange, stats}
}
