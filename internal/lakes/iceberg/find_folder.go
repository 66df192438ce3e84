package iceberg

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const hintKey = metadataFolder + "version-hint.text"

// folderFinder finds the present metadata file in a table's folder, with no catalog to ask.
type folderFinder struct {
	access  lakes.Access
	objects *store.Store

	hasWarned bool
	// chosen is the file that last was read from.
	chosen choice
	last   *found
}

// choice is a metadata file, with what must stay the same for it to stay the present one.
type choice struct {
	file   store.Info
	parsed *metadata

	// isByName is set if the file has no number to go on from. Then the rest is not set.
	isByName bool

	naming naming
	number int64
	// around are the files of its number and the next. first are those that a table begins with, if there is no hint.
	around, first []store.Info
	// isShadowed is set if files with higher numbers are an older table's.
	isShadowed bool
}

func (f *folderFinder) find(ctx context.Context) (*found, error) {
	chosen, err := f.choose(ctx)
	if fault.NotFound.Is(err) { // a busy writer may have deleted the file between its listing and its reading
		chosen, err = f.discover(ctx)
	}
	_, isYoung := errors.AsType[youngFileError](err)
	if isYoung && f.last != nil {
		return f.last, nil
	}
	if store.IsMissing(err) {
		return nil, f.noTable()
	}
	if err != nil {
		return nil, err
	}

	f.chosen = chosen
	if f.last == nil || f.last.metadata != chosen.parsed {
		f.last = &found{metadata: chosen.parsed, home: homeOfMetadata(f.access.Places, f.objects, chosen.parsed.Location, chosen.parsed)}
	}
	return f.last, nil
}

func (f *folderFinder) choose(ctx context.Context) (choice, error) {
	if f.last == nil || f.chosen.isByName {
		return f.discover(ctx)
	}

	before := f.chosen
	seen := newListing(f.objects, before.naming)
	if err := seen.glance(ctx, before.number, before.number+1); err != nil {
		return choice{}, err
	}
	if before.naming == byCatalog {
		if err := seen.glance(ctx, 0, 0); err != nil {
			return choice{}, err
		}
	}

	sameBeginning := sameFiles(seen.first(), before.first)
	if sameBeginning && sameFiles(seen.around(before.number), before.around) {
		return before, nil
	}
	wentOn := sameBeginning && !before.isShadowed && sameFiles(seen.files[before.number], before.around)
	if !wentOn {
		return f.discover(ctx)
	}
	return f.chooseHighest(ctx, seen)
}

// discover relies on no earlier look.
func (f *folderFinder) discover(ctx context.Context) (choice, error) {
	hint, err := f.readHint(ctx)
	if err != nil {
		return choice{}, err
	}

	chosen, isUsable, err := f.followHint(ctx, hint)
	if isUsable || err != nil {
		return chosen, err
	}

	chosen, err = f.guess(ctx)
	if err != nil {
		return choice{}, err
	}
	if !f.hasWarned {
		f.hasWarned = true
		f.access.Notice("%s has no usable version hint, so taking its newest metadata file is a guess; to be sure, name its catalog or a metadata file",
			f.objects.Location)
	}
	return chosen, nil
}

// readHint returns an empty text if there is none.
func (f *folderFinder) readHint(ctx context.Context) (string, error) {
	const longest = 1024
	data, err := f.objects.ReadAll(ctx, hintKey, longest)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrSize) {
		return "", nil
	}
	return strings.TrimSpace(string(data)), err
}

// followHint takes a number, as Hadoop tables have it, or a file's name, with or without its ending.
func (f *folderFinder) followHint(ctx context.Context, hint string) (chosen choice, isUsable bool, err error) {
	if hint == "" || store.CheckKey(hint) != nil {
		return choice{}, false, nil
	}
	number, err := strconv.ParseUint(hint, 10, 31)
	if err != nil {
		return f.followName(ctx, hint)
	}

	seen := newListing(f.objects, byHadoop)
	if err := seen.glance(ctx, int64(number), int64(number)); err != nil {
		return choice{}, false, err
	}
	if len(seen.files[int64(number)]) == 0 {
		return choice{}, false, nil
	}
	chosen, err = f.chooseHighest(ctx, seen)
	return chosen, true, err
}

func (f *folderFinder) followName(ctx context.Context, hint string) (chosen choice, isUsable bool, err error) {
	stem, hasEnding := metadataStem(hint)
	if !hasEnding {
		stem = hint
	}
	page, err := f.objects.List(ctx, metadataFolder, metadataFolder+stem, glanceSize)
	if err != nil {
		return choice{}, false, err
	}

	at := slices.IndexFunc(page, func(file store.Info) bool {
		other, isMetadata := metadataStem(path.Base(file.Key))
		return isMetadata && other == stem
	})
	if at < 0 {
		return choice{}, false, nil
	}
	parsed, err := f.read(ctx, page[at])
	return choice{file: page[at], parsed: parsed, isByName: true}, true, err
}

// read spares the request for the file that was chosen last.
func (f *folderFinder) read(ctx context.Context, file store.Info) (*metadata, error) {
	if f.last != nil && file.IsSameAs(f.chosen.file) {
		return f.chosen.parsed, nil
	}

	const timeToWrite = 5 * time.Second
	parsed, err := readMetadata(ctx, f.access, f.objects, file.Key)
	if fault.Invalid.Is(err) && time.Since(file.Modified).Abs() < timeToWrite {
		return nil, youngFileError{err}
	}
	return parsed, err
}

// youngFileError is about a file that may still be being written, as happens on a disk.
type youngFileError struct{ error }

func (e youngFileError) Unwrap() error { return e.error }

func (f *folderFinder) noTable() error {
	return fault.NotFound.Errorf("%s has no numbered Iceberg metadata file in %s; if the table is there, name its *.metadata.json",
		f.objects.Location, metadataFolder)
}

func sameFiles(a, b []store.Info) bool { return slices.EqualFunc(a, b, store.Info.IsSameAs) }
