//go:build !guards

package guard

// IsRemoved reports whether a test has taken a guard out, which in this build none can.
func IsRemoved(Name) bool { return false }
