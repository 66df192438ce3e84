package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// How many objects are checked at once.
const (
	looksAtOnce = 32
	readsAtOnce = 4 // each fetches several ranges at once
)

// checkObjects checks each data object that a state has on record.
func (c *checker) checkObjects(ctx context.Context, state *catalog.Catalog) error {
	total, err := totalSize(ctx, state)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	if c.Data {
		group.SetLimit(readsAtOnce)
	} else {
		group.SetLimit(looksAtOnce)
	}
	walkErr := eachObject(ctx, state, func(object catalog.NamedObject) {
		group.Go(func() error {
			if err := c.checkObject(ctx, state, object); err != nil {
				return err
			}
			c.count(object, total)
			return nil
		})
	})

	// A check that fails cancels the walk, so its error is the cause.
	if err := group.Wait(); err != nil {
		return err
	}
	return walkErr
}

func totalSize(ctx context.Context, state *catalog.Catalog) (int64, error) {
	var total int64
	for object, err := range state.Objects(ctx, "") {
		if err != nil {
			return 0, err
		}
		total += object.Size
	}
	return total, nil
}

// eachObject visits the objects that gc has not condemned.
func eachObject(ctx context.Context, state *catalog.Catalog, visit func(catalog.NamedObject)) error {
	for object, err := range state.Objects(ctx, "") {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !object.Condemned {
			visit(object)
		}
	}
	return nil
}

func (c *checker) count(object catalog.NamedObject, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.DataObjects++
	c.report.DataBytes += object.Size
	if c.Progress != nil {
		c.Progress("verifying", c.report.DataBytes, total)
	}
}

// checkObject reports what is wrong with an object. It fails only if it cannot tell.
func (c *checker) checkObject(ctx context.Context, state *catalog.Catalog, object catalog.NamedObject) error {
	problem := c.examine(ctx, state, object)
	if !isObjectsFault(problem) {
		return problem
	}

	// A gc that is running may have taken it, so the newest state decides.
	if err := c.root.Sync(ctx, 0); err != nil {
		return err
	}
	need, err := catalog.Ask(ctx, c.root.Read, func(state *catalog.Catalog) (need, error) { return needFor(ctx, state, object.Name) })
	if err != nil {
		return err
	}
	if !need.isUsed {
		return nil
	}

	// The owner of an adopted file may delete it once no kept snapshot needs it.
	isAdopted := object.Version != ""
	if isAdopted && len(need.effects) == 0 && errors.Is(problem, store.ErrNotFound) {
		return nil
	}
	if errors.Is(problem, blockcache.ErrChecksumsDisagree) { // the object is sound, so a copy of it would not help
		c.add(Problem{Message: problem.Error(), Affects: need.effects, remedy: restoreRoot})
		return nil
	}
	c.add(Problem{Object: object.Name, Message: problem.Error(), Affects: need.effects, remedy: remedyForData(problem, isAdopted)})
	return nil
}

func (c *checker) examine(ctx context.Context, state *catalog.Catalog, record catalog.NamedObject) error {
	object, err := c.root.Data().Object(record.Name, record.Size, record.Version)
	if err != nil {
		return err
	}
	if !c.Data {
		return object.CheckPresent(ctx)
	}

	blockSizes, err := fineBlockSizes(ctx, state, record)
	if err != nil {
		return err
	}
	finer := make([]*blockcache.Object, len(blockSizes))
	for i, blockSize := range blockSizes {
		finer[i], err = c.root.Data().FineObject(record.Name, record.Size, blockSize)
		if err != nil {
			return err
		}
	}
	return object.CheckWith(ctx, finer...)
}

// fineBlockSizes returns the sizes, other than the usual one, of the blocks in which files read an object.
func fineBlockSizes(ctx context.Context, state *catalog.Catalog, object catalog.NamedObject) (sizes []int64, err error) {
	if object.Version != "" { // an adopted file has no checksums
		return nil, nil
	}
	uses, err := state.Uses(ctx, object.Name, math.MaxInt)
	if err != nil {
		return nil, err
	}

	for _, use := range uses {
		file, err := state.FileOf(ctx, use)
		if err != nil {
			return nil, err
		}
		for _, used := range file.GetObjects() {
			isFine := used.Name == object.Name && used.BlockSize != 0
			if isFine && !slices.Contains(sizes, used.BlockSize) {
				sizes = append(sizes, used.BlockSize)
			}
		}
	}
	return sizes, nil
}

// objectFaults are the errors that say something of an object. Any other says only that the check could not be made.
var objectFaults = []error{
	store.ErrNotFound, store.ErrNoRoot, store.ErrSize, store.ErrNotAllowed,
	blockcache.ErrDamaged, blockcache.ErrChecksumsDisagree, catalog.ErrGone,
}

func isObjectsFault(err error) bool {
	return slices.ContainsFunc(objectFaults, func(kind error) bool { return errors.Is(err, kind) })
}

// need says who needs an object.
type need struct {
	// isUsed is set if any file on record uses it, even one that only waits for gc.
	isUsed  bool
	effects []Effect
}

// needFor finds, for each table that uses an object, the kept snapshots that need it.
func needFor(ctx context.Context, state *catalog.Catalog, object string) (need, error) {
	uses, err := state.Uses(ctx, object, math.MaxInt)
	if err != nil {
		return need{}, err
	}
	kept, err := state.Kept(ctx, state.Head.Snapshot)
	if err != nil {
		return need{}, err
	}

	var effects, branchEffects []Effect
	for _, use := range uses {
		file, err := state.FileOf(ctx, use)
		if err != nil {
			return need{}, err
		}
		onBranches, err := effectsOnBranches(ctx, state, use, file)
		if err != nil {
			return need{}, err
		}
		branchEffects = append(branchEffects, onBranches...)

		expiry, err := state.TableExpiry(ctx, use.Table)
		if err != nil {
			return need{}, err
		}
		from, _ := slices.BinarySearch(kept, expiry)
		showing := snapshotsShowing(file, kept[from:])
		if len(showing) == 0 || use.Branch != 0 {
			continue
		}

		last := showing[len(showing)-1]
		name, err := tableName(ctx, state, use.Table, last)
		if err != nil {
			return need{}, err
		}
		effects = addEffect(effects, Effect{Table: name, From: showing[0], To: last})
	}
	return need{isUsed: len(uses) > 0, effects: append(effects, slices.Compact(branchEffects)...)}, nil
}

// effectsOnBranches has one for each branch that added a file, or has it from its base.
func effectsOnBranches(ctx context.Context, state *catalog.Catalog, use catalog.Use, file *catalog.FileRecord) (effects []Effect, err error) {
	for _, branch := range state.Head.Branches {
		isInherited := use.Branch == 0 && len(snapshotsShowing(file, []int64{branch.Base})) > 0
		if !isInherited && use.Branch != branch.Id {
			continue
		}

		line, err := state.SameBranch(branch)
		if err != nil {
			return nil, err
		}
		from := max(file.Begin, branch.Base)
		name, err := tableName(ctx, line, use.Table, from)
		if err != nil {
			return nil, err
		}
		effects = append(effects, Effect{Table: name, Branch: branch.Name, From: from, To: branch.Snapshot})
	}
	return effects, nil
}

// tableName is a table's name at a snapshot. If a damaged catalog has lost its state, its id stands in.
func tableName(ctx context.Context, state *catalog.Catalog, id uint64, snapshot int64) (string, error) {
	table, err := state.Table(ctx, id, snapshot)
	if err != nil {
		return "", err
	}
	if table == nil {
		return fmt.Sprintf("the table with id %d", id), nil
	}
	return table.FullName().String(), nil
}

// snapshotsShowing returns those of the kept snapshots that show a file.
func snapshotsShowing(file *catalog.FileRecord, kept []int64) []int64 {
	end := int64(math.MaxInt64)
	if file.End != 0 {
		end = max(file.End, file.Begin+1) // a file of deleted rows ends as it begins, but is in that snapshot's @changes
	}
	from, _ := slices.BinarySearch(kept, file.Begin)
	to, _ := slices.BinarySearch(kept, end)
	return kept[from:to]
}

// addEffect adds an effect that starts no earlier than the last, and joins the two if they touch.
func addEffect(effects []Effect, effect Effect) []Effect {
	if len(effects) > 0 {
		last := &effects[len(effects)-1]
		if last.Table == effect.Table && effect.From <= last.To+1 {
			last.To = max(last.To, effect.To)
			return effects
		}
	}
	return append(effects, effect)
}
