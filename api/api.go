// Package api holds the messages and the Connect stubs of rlfs's sockets. Package
// [github.com/rlfs/rlfs/writer/client] is a more convenient way to talk to a writer.
//
// The rest of the package is generated from the files under proto/ by .ci/generate.
package api

import "github.com/rlfs/rlfs/internal/platform/fault"

// The limits on one CommitRequest.
const (
	MaxCommitFiles = 100_000
	MaxCommitBytes = 64 << 20
)

// JobHeader carries the id under which Status shows a call's progress.
const JobHeader = "Rlfs-Job"

// CheckFileCount refuses more files than one request may have.
func CheckFileCount(count int) error {
	if count > MaxCommitFiles {
		return fault.Invalid.Errorf("the request has %d files, over the limit of %d for one commit; split it", count, MaxCommitFiles)
	}
	return nil
}

// Files returns the files that the request's mutations name.
func (r *CommitRequest) Files() (files []*File) {
	for _, m := range r.GetMutations() {
		files = append(files, m.GetAppend().GetFiles()...)
		files = append(files, m.GetUpsert().GetFiles()...)
		files = append(files, m.GetDelete().GetFiles()...)
	}
	return files
}
