package storetest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// outcomes spells what becomes of a put, and then of a get, of each of some objects.
func outcomes(t *testing.T, seed uint64, rate float64, objects int) (seen []string) {
	synctest.Test(t, func(t *testing.T) {
		memory := &Memory{}
		stragglers := &Stragglers{}
		faulty := NewFaulty(memory, seed, rate, stragglers)
		isStored := func(key string) bool {
			_, _, err := memory.Get(t.Context(), key, 0, -1)
			return err == nil
		}

		for i := range objects {
			key := fmt.Sprint(i)
			putErr := faulty.Put(t.Context(), key, section([]byte("ab")), true)
			atOnce := isStored(key)
			stragglers.Wait()
			seen = append(seen, fmt.Sprintf("put: %v; stored at once: %t, in the end: %t", putErr, atOnce, isStored(key)))

			body, _, err := faulty.Get(t.Context(), key, 0, -1)
			stragglers.Wait()
			if err != nil {
				continue
			}
			data, err := io.ReadAll(body)
			if err != nil {
				t.Fatal(err)
			}
			seen = append(seen, "get: "+string(data))
		}
	})
	return seen
}

func TestWhatMayBecomeOfARequest(t *testing.T) {
	sound := []string{"get: ab", "put: <nil>; stored at once: true, in the end: true"}
	spoilt := []string{
		"get: a",
		"get: ac",
		"put: the object exists; stored at once: true, in the end: true",
		"put: the store is unavailable: an injected fault; stored at once: false, in the end: false",
		"put: the store is unavailable: an injected fault; stored at once: false, in the end: true",
		"put: the store is unavailable: an injected fault; stored at once: true, in the end: true",
	}

	for rate, want := range map[float64][]string{0: sound, 0.5: slices.Concat(sound, spoilt)} {
		got := outcomes(t, 1, rate, 200)
		slices.Sort(got)
		slices.Sort(want)
		got = slices.Compact(got)
		if !slices.Equal(got, want) {
			t.Errorf("at a rate of %g, it saw\n%s", rate, strings.Join(got, "\n"))
		}
	}
}

func TestASeedDecidesEveryFault(t *testing.T) {
	first := outcomes(t, 1, 0.5, 50)
	if !slices.Equal(first, outcomes(t, 1, 0.5, 50)) {
		t.Error("one seed gave other faults the second time")
	}
	if slices.Equal(first, outcomes(t, 2, 0.5, 50)) {
		t.Error("two seeds gave the same faults")
	}
}

func TestPauseCutAndHeal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faulty := NewFaulty(&Memory{}, 1, 1, &Stragglers{})
		faulty.Heal()
		faulty.Pause(time.Hour)

		start := time.Now()
		err := faulty.Delete(t.Context(), "a")
		if waited := time.Since(start).Round(time.Second); err != nil || waited != time.Hour {
			t.Errorf("healed and paused, it gave %v after %v of fake time", err, waited)
		}

		faulty.Cut()
		if err := faulty.Delete(t.Context(), "a"); !errors.Is(err, errInjected) {
			t.Errorf("cut, it gave %v", err)
		}
	})
}
