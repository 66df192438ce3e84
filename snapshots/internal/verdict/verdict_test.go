package verdict

import (
	"errors"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/catalog"
)

func files(numbers ...uint64) []catalog.Entry {
	entries := make([]catalog.Entry, len(numbers))
	for i, number := range numbers {
		entries[i].Number = number
	}
	return entries
}

func TestOnlyNewFilesAreAskedAbout(t *testing.T) {
	anotherThree := files(3)
	anotherThree[0].Nonce = 1

	var set Set[bool]
	for _, step := range []struct {
		what              string
		files, asked, odd []catalog.Entry
	}{
		{what: "at first", files: files(2, 3, 5), asked: files(2, 3, 5), odd: files(3, 5)},
		{what: "with no change", files: files(2, 3, 5), odd: files(3, 5)},
		{what: "after a commit", files: files(3, 6, 7), asked: files(6, 7), odd: files(3, 7)},
		{what: "at an older snapshot", files: files(1, 2, 3), asked: files(1, 2), odd: files(1, 3)},
		{what: "for another file of the same number", files: anotherThree, asked: anotherThree, odd: anotherThree},
		{what: "for no files"},
	} {
		var asked []catalog.Entry
		var err error
		set, err = set.For(step.files, func(unknown []catalog.Entry, answer func(bool)) error {
			asked = unknown
			for _, file := range unknown {
				answer(file.Number%2 == 1)
			}
			return nil
		})
		if err != nil || !slices.Equal(asked, step.asked) || !slices.Equal(set.Where(true), step.odd) {
			t.Errorf("%s: it asked about %v and found %v odd, with %v", step.what, asked, set.Where(true), err)
		}
	}
}

func TestAFailureGivesNoAnswers(t *testing.T) {
	failure := errors.New("the store is down")
	set, err := Set[int]{}.For(files(1, 2), func(_ []catalog.Entry, answer func(int)) error {
		answer(7)
		return failure
	})
	if !errors.Is(err, failure) || len(set.Files) > 0 {
		t.Errorf("got %v, %v", set, err)
	}
}
