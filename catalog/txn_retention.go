package catalog

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/records"
)

// SetTag names a snapshot.
func (t *Txn) SetTag(tag *TagRecord) {
	t.put(tagKey(tag.Name), tag)
	t.put(taggedKey(tag), tag)
}

// DeleteTag removes a tag, at the given time.
func (t *Txn) DeleteTag(tag *TagRecord, micros int64) {
	t.batch.Delete(tagKey(tag.Name))
	t.batch.Delete(taggedKey(tag))
	if tag.Snapshot < t.Head.Oldest {
		t.release(&records.Release{First: tag.Snapshot, Last: tag.Snapshot}, micros)
	}
}

// Expire makes the snapshots before oldest unreadable, tags aside, at the given time.
func (t *Txn) Expire(oldest, micros int64) {
	if oldest <= t.Head.Oldest {
		return
	}
	t.release(&records.Release{First: t.Head.Oldest, Last: oldest - 1}, micros)
	t.Head.Oldest = oldest
}

// release starts the grace period of some snapshots.
func (t *Txn) release(snapshots *records.Release, micros int64) {
	t.Head.RetentionChanges++
	t.put(releasePrefix+ascending(micros)+ascending(t.Head.RetentionChanges), snapshots)
}

// Bury deletes a dead record. If that is a file's, it returns the objects that no file uses any more and that
// gc may delete. Of those, one that rlfs wrote loses its record, and a registered one is condemned.
func (t *Txn) Bury(ctx context.Context, dead Dead) (freed []NamedObject, err error) {
	there, err := t.stillHas(ctx, dead)
	if err != nil || !there {
		return nil, err
	}

	if dead.IsFile() {
		freed, err = t.buryFile(ctx, dead.file)
		if err != nil {
			return nil, err
		}
	}
	t.batch.Delete(dead.key)
	return freed, nil
}

// stillHas reports whether a dead record has been neither buried nor written again since it was found.
func (t *Txn) stillHas(ctx context.Context, dead Dead) (bool, error) {
	if dead.receipt == nil {
		return t.has(ctx, dead.key)
	}
	now, err := get[ReceiptRecord](ctx, t.kv, dead.key)
	if err != nil {
		return false, err
	}
	return now != nil && now.Micros == dead.receipt.Micros, nil
}

func (t *Txn) buryFile(ctx context.Context, id Use) ([]NamedObject, error) {
	t.Head.RetentionChanges++
	file, err := t.FileOf(ctx, id)
	if err != nil {
		return nil, err
	}
	if id.Branch != 0 { // each of its other records is dead in its own right
		return t.dropUses(ctx, id, file)
	}

	for _, part := range []string{filePart, statsPart, layoutPart} {
		key := fileKey(id.Table, part, id.File)
		found, err := t.has(ctx, key)
		if err != nil {
			return nil, err
		}
		if found { // a delete of what was never there would leave a tombstone
			t.batch.Delete(key)
		}
	}
	return t.dropUses(ctx, id, file)
}

// dropUses returns the objects that only a file used, and that gc may delete.
func (t *Txn) dropUses(ctx context.Context, id Use, file *FileRecord) ([]NamedObject, error) {
	var freed []NamedObject
	for _, use := range file.Objects {
		t.batch.Delete(useKey(use.Name, id))
		object, err := t.buryIfUnused(ctx, use.Name)
		if err != nil {
			return nil, err
		}
		if object.GetOwned() {
			freed = append(freed, NamedObject{Name: use.Name, Object: object})
		}
	}
	return freed, nil
}

// buryIfUnused condemns an object, or deletes its records, and returns its record. If a file still uses it, it returns nil.
func (t *Txn) buryIfUnused(ctx context.Context, name string) (*ObjectRecord, error) {
	uses, err := t.Uses(ctx, name, 1)
	if err != nil || len(uses) > 0 {
		return nil, err
	}
	object, err := t.Object(ctx, name)
	if err != nil || object == nil {
		return nil, err
	}

	// Someone else chose this name, and could register it again while gc is deleting the object.
	if object.Owned && object.Version != "" {
		object.Condemned = true
		t.put(objectKey(name, objectPart), object)
		return object, nil
	}

	it := t.frozen().under(ctx, objectKey(name, ""))
	for it.Next() {
		t.batch.Delete(strings.Clone(it.Key()))
	}
	if it.Err() != nil {
		return nil, it.Err()
	}
	return object, nil
}

// Disown records that gc has deleted a condemned object. Its name stays condemned, since a gc that
// was paused may yet delete whatever has it.
func (t *Txn) Disown(name string) {
	t.put(objectKey(name, objectPart), &ObjectRecord{Condemned: true})
}
