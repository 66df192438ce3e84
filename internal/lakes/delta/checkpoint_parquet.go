package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// neededFields are all that is read of a checkpoint. The rest is most of its bytes, and writers disagree on its types.
var neededFields = []struct {
	action string
	fields []string
}{
	{"add", []string{"path", "partitionValues", "size", "modificationTime", "deletionVector"}},
	{"protocol", []string{"minReaderVersion", "readerFeatures"}},
	{"metaData", []string{"id", "description", "format", "schemaString", "partitionColumns", "configuration"}},
	{"sidecar", []string{"path"}},
	{"checkpointMetadata", []string{"version"}},
}

// readParquet has the engine spell each row of a local file as a commit would, so that one parser serves both.
func (r *checkpointReader) readParquet(ctx context.Context, local string, origin store.Location) (all *actions, err error) {
	parsed, err := footer.ReadFile(local)
	if err != nil {
		return nil, damaged(origin, err)
	}
	query, err := actionsSQL(local, parsed.Columns)
	if err != nil {
		return nil, damaged(origin, err)
	}
	if query == "" {
		return &actions{origin: origin}, nil
	}

	var tooMany error
	err = r.access.Engine.With(ctx, func(session *engine.Session) error {
		all = &actions{origin: origin}
		var row string
		return session.Each(query, nil, []any{&row}, func() error {
			tooMany = r.access.CheckFileCount(int(r.rows.Add(1)))
			if tooMany != nil {
				return tooMany
			}
			var next action
			if err := json.Unmarshal([]byte(row), &next); err != nil {
				return err
			}
			return all.add(next)
		})
	})

	if err == nil {
		return all, nil
	}
	if tooMany != nil || !lakes.IsFileAtFault(ctx, err) {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return nil, damaged(origin, errors.New(strings.ReplaceAll(err.Error(), local, origin.String())))
}

// actionsSQL returns a query for the JSON of each action that is needed, or nothing if the file has no such column.
func actionsSQL(path string, columns []*schema.Column) (string, error) {
	file := engine.ReadSQL([]string{path}, "binary_as_string = true")

	var queries []string
	for _, needed := range neededFields {
		at := schema.Index(columns, needed.action)
		if at < 0 || columns[at].Kind == schema.Null {
			continue
		}
		if columns[at].Kind != schema.Struct {
			return "", fmt.Errorf("its column %s is not a struct", needed.action)
		}

		var pairs, present []string
		for _, field := range needed.fields {
			if schema.Index(columns[at].Children, field) >= 0 {
				value := names.Identifier(needed.action) + "." + names.Identifier(field)
				pairs = append(pairs, names.Literal(field)+": "+value)
				present = append(present, value+" IS NOT NULL")
			}
		}
		if len(pairs) == 0 {
			return "", fmt.Errorf("its column %s lacks the field %s", needed.action, needed.fields[0])
		}

		queries = append(queries, fmt.Sprintf("SELECT to_json({%s: {%s}})::VARCHAR FROM %s WHERE %s",
			names.Literal(needed.action), strings.Join(pairs, ", "), file, strings.Join(present, " OR ")))
	}
	return strings.Join(queries, " UNION ALL "), nil
}
