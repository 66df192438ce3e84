package delta

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// partitionOf returns the text of each partition column of a file, by the column's id.
func partitionOf(add *fileAction, then *shape) (map[int64]string, error) {
	if len(then.partitionColumns) == 0 {
		return nil, nil
	}

	unused := map[string]string{}
	for name, text := range add.PartitionValues {
		unused[names.Fold(name)] = text
	}
	if len(unused) < len(add.PartitionValues) {
		return nil, fmt.Errorf("the log gives it two values for one partition column")
	}

	texts := map[int64]string{}
	lacking := ""
	for _, c := range then.partitionColumns {
		text, has := unused[c.physicalName]
		if !has {
			lacking = c.physicalName
		}
		texts[c.id] = text
		delete(unused, c.physicalName)
	}

	// A value that is merely left out is NULL. But one under a wrong name must not pass for that.
	if lacking != "" && len(unused) > 0 {
		return nil, fmt.Errorf("the log gives it no value for the partition column %s, but one for a column that is no partition column", lacking)
	}
	return texts, nil
}

// partitionValue respells a partition value of the log as scalar.ParseValue reads it. It returns nil for NULL.
// A timestamp with no zone is taken to be in UTC, since the log does not say where its writer ran.
func partitionValue(c *schema.Column, text string) (*string, error) {
	if text == "" {
		return nil, nil
	}

	switch c.Kind {
	case schema.Blob: // the bytes of the text, as for Spark
		text = strings.ReplaceAll(text, `\`, `\x5C`)
	case schema.Float32, schema.Float64:
		text = shortestFloat(text, schema.Bits(c))
	default:
	}

	if _, err := scalar.ParseValue(c, text); err != nil {
		return nil, err
	}
	return &text, nil
}

// shortestFloat drops the needless digits that Java prints of some floats, which would look like a loss of precision.
func shortestFloat(text string, bits int) string {
	value, err := strconv.ParseFloat(text, bits)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(value, 'g', -1, bits)
}
