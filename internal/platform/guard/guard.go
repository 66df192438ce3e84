// Package guard names the safety checks without any one of which the simulation must fail.
//
// The code of each check asks [IsRemoved]. In an ordinary build that is always false, and the compiler
// drops the question. Only with the build tag "guards" can a test remove one; .ci/guards does so.
package guard

// Name is one safety check.
type Name string

const (
	// Fence is that a commit is written only if its slot of the log is free.
	Fence Name = "fence"
	// Nonce is that a writer does not take another's entry in its slot for its own.
	Nonce Name = "nonce"
	// ReadBack is that a writer knows its own entry, when a retry finds the slot taken.
	ReadBack Name = "read-back"
	// KeepFences is that gc leaves the slots that a deposed writer could still try.
	KeepFences Name = "keep-fences"
	// SpareUploads is that gc leaves the objects of requests that have not ended.
	SpareUploads Name = "spare-uploads"
)

// All returns every guard.
func All() []Name { return []Name{Fence, Nonce, ReadBack, KeepFences, SpareUploads} }
