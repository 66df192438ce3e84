package plan

import (
	"context"

	"github.com/rlfs/rlfs/writer/internal/stage"
)

// looseBatches picks the files that are to move into packs which lie by column, a batch for each pack, and returns the rest apart.
func looseBatches(files []*draftFile) (batches []merge, others []*draftFile) {
	var batch []*draftFile
	var bytes int64
	for _, f := range files {
		if !f.file.IsLoose() {
			others = append(others, f)
			continue
		}

		batch = append(batch, f)
		bytes += f.file.Size
		if stage.FillsPack(bytes) {
			batches = append(batches, merge{inputs: batch})
			batch = nil
			bytes = 0
		}
	}

	if !stage.IsWorthArranging(len(batch), bytes) {
		return batches, append(others, batch...)
	}
	return append(batches, merge{inputs: batch}), others
}

// repack moves loose files into new packs, and returns the files that stay as they are.
func (c *compacting) repack(ctx context.Context, files []*draftFile) (merges []merge, others []*draftFile, err error) {
	batches, others := looseBatches(files)
	if len(batches) == 0 {
		return nil, others, nil
	}

	c.job.Begin("repacking", int64(len(batches)))
	for _, batch := range batches {
		batch.outputs, err = c.job.Repack(ctx, filesOf(batch.inputs))
		if err != nil {
			return nil, nil, err
		}
		c.job.Advance(1)

		if len(batch.outputs) == 0 {
			others = append(others, batch.inputs...)
		} else {
			merges = append(merges, batch)
		}
	}
	return merges, others, nil
}
