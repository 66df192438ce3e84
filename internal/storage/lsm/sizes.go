package lsm

// Sizes decide when work is done, and never what is right. Tests shrink them, before they open
// anything, so that a short history goes through every path.
var Sizes = struct {
	// TailSlots is the length at which the log's tail is flushed to an SST.
	TailSlots int
	// A flush also merges the newest runs if each has at most Absorbed bytes, which spares a merge and its manifest.
	Absorbed int64
	// Block and SST are the bytes at which each is ended.
	Block, SST int
	// Past InlinePairs bytes, a commit's pairs go to SSTs that its entry names.
	InlinePairs int
}{TailSlots: 16, Absorbed: 256 << 10, Block: 32 << 10, SST: 16 << 20, InlinePairs: 1 << 20}
