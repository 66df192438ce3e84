//go:build guards

package guard

import "sync"

var (
	removed Name
	reached sync.Map
)

// Remove takes one guard out for the rest of the process. Call it before anything runs.
func Remove(name Name) { removed = name }

// IsRemoved reports whether a test has taken a guard out.
func IsRemoved(name Name) bool {
	reached.Store(name, true)
	return name == removed
}

// WasReached reports whether any code has asked about a guard.
func WasReached(name Name) bool {
	_, ok := reached.Load(name)
	return ok
}
