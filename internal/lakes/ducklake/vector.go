package ducklake

import (
	"bytes"
	"errors"

	"github.com/rlfs/rlfs/internal/format/deletions"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const puffinMagic = "PFA1"

// readVector returns the positions in a deletion vector, bare or as the only blob of a Puffin file.
// All must lie before rows, and fit in some bytes of memory.
func readVector(data []byte, rows, memory int64) ([]int64, error) {
	data, isPuffin := bytes.CutPrefix(data, []byte(puffinMagic))
	vector, rest, err := deletions.UnwrapFirst(data)
	if err != nil {
		return nil, unsoundVector(err)
	}
	footerFollows := isPuffin && bytes.HasPrefix(rest, []byte(puffinMagic))
	if len(rest) > 0 && !footerFollows {
		return nil, fault.Invalid.Errorf("it holds more than one deletion vector, which format %s does not describe", spec.Version)
	}

	room := memory / deletions.PositionBytes
	positions, err := deletions.AtMost(vector, min(rows, room))
	if errors.Is(err, deletions.ErrTooMany) && room < rows {
		return nil, fault.Invalid.Errorf("the rows that it deletes do not fit in the budget of memory; raise ‹memory›")
	}
	if err != nil {
		return nil, unsoundVector(err)
	}

	if len(positions) > 0 && positions[len(positions)-1] >= rows {
		return nil, unsoundVector(errors.New("it deletes a row past the end of its file"))
	}
	return positions, nil
}

func unsoundVector(cause error) error {
	return fault.Invalid.Errorf("it is not a sound deletion vector: %w", cause)
}
