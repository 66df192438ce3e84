package snapshots

import "testing"

func isReady(events <-chan struct{}) bool {
	select {
	case <-events:
		return true
	default:
		return false
	}
}

func TestEveryListenerHearsOfARetirement(t *testing.T) {
	roots := &Roots{Retired: make(chan struct{}, 1)}
	first, _ := roots.OnRetired()
	second, _ := roots.OnRetired()
	listeners := map[string]<-chan struct{}{"first": first, "second": second, "Retired": roots.Retired}
	for name, events := range listeners {
		if isReady(events) {
			t.Errorf("%s heard of a retirement before there was one", name)
		}
	}

	roots.retire()

	for name, events := range listeners {
		if !isReady(events) {
			t.Errorf("%s did not hear", name)
		}
	}
}

func TestASlowListenerHearsOnceAndAStoppedOneNever(t *testing.T) {
	roots := &Roots{Retired: make(chan struct{}, 1)}
	slow, _ := roots.OnRetired()
	stopped, stop := roots.OnRetired()
	stop()
	stop()

	roots.retire()
	roots.retire()

	if !isReady(slow) || isReady(slow) {
		t.Error("two retirements did not leave exactly one value")
	}
	if isReady(stopped) {
		t.Error("a listener heard after it had stopped")
	}
}
