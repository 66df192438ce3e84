package store

import (
	"cmp"
	"os"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
)

// profileFiles describes the two files that hold profiles.
type profileFiles [2]fileStamp

// fileStamp is zero for a file that is missing or empty.
type fileStamp struct{ size, modified int64 }

func statProfileFiles() profileFiles {
	return profileFiles{
		stampOf(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), awsconfig.DefaultSharedCredentialsFilename())),
		stampOf(cmp.Or(os.Getenv("AWS_CONFIG_FILE"), awsconfig.DefaultSharedConfigFilename())),
	}
}

func stampOf(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return fileStamp{}
	}
	return fileStamp{size: info.Size(), modified: info.ModTime().UnixNano()}
}

// changedSince reports whether a file has new contents. One that has been emptied is about to be written.
func (f profileFiles) changedSince(old profileFiles) bool {
	for i, stamp := range f {
		if stamp != old[i] && stamp != (fileStamp{}) {
			return true
		}
	}
	return false
}
