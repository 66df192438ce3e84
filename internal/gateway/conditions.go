package gateway

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// http.ServeContent would do most of this. But it sends its status before the first read, so an outage would be a 200,
// and it words its errors and answers several ranges in ways that S3's clients do not expect.

var errPrecondition = refusalf(http.StatusPreconditionFailed, "PreconditionFailed", "the file is not the one that the request's condition names")

// meetsPreconditions goes by the ETag if one is given, and only otherwise by the time.
func (o object) meetsPreconditions(header http.Header) bool {
	if etags := header.Get("If-Match"); etags != "" {
		return o.isAmong(etags)
	}
	since, err := http.ParseTime(header.Get("If-Unmodified-Since"))
	return err != nil || !o.isNewerThan(since)
}

// isKnownTo reports whether the client says that it has the object already.
func (o object) isKnownTo(header http.Header) bool {
	if etags := header.Get("If-None-Match"); etags != "" {
		return o.isAmong(strings.ReplaceAll(etags, "W/", ""))
	}
	since, err := http.ParseTime(header.Get("If-Modified-Since"))
	if o.isLive {
		o.ModTime = time.Now()
	}
	return err == nil && !o.isNewerThan(since)
}

// isAmong takes an ETag without its quotes too, as S3 does.
func (o object) isAmong(etags string) bool {
	for etag := range strings.SplitSeq(etags, ",") {
		etag = strings.Trim(etag, ` "`)
		if etag == "*" || `"`+etag+`"` == o.etag {
			return true
		}
	}
	return false
}

func (o object) isNewerThan(instant time.Time) bool { return o.ModTime.Unix() > instant.Unix() }

var oneRange = regexp.MustCompile(`^bytes=(?:(\d+)-(\d*)|-(\d+))$`)

// rangeFor gives the whole object for a range that is malformed, or that is one of several, as S3 does.
func (o object) rangeFor(header http.Header) (wanted vfs.Range, isPart bool, err error) {
	whole := vfs.Range{Length: o.Size}
	match := oneRange.FindStringSubmatch(header.Get("Range"))
	isOfAnother := header.Get("If-Range") != "" && header.Get("If-Range") != o.etag
	if match == nil || isOfAnother {
		return whole, false, nil
	}

	first, last := offsetOf(match[1]), o.Size-1
	switch {
	case match[3] != "":
		first = max(o.Size-offsetOf(match[3]), 0)
	case match[2] != "" && offsetOf(match[2]) < first:
		return whole, false, nil
	case match[2] != "":
		last = min(last, offsetOf(match[2]))
	}

	if first >= o.Size {
		beyond := refusalf(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "the file has only %d bytes", o.Size)
		beyond.headers = []string{"Content-Range", fmt.Sprint("bytes */", o.Size)}
		return vfs.Range{}, false, beyond
	}
	return vfs.Range{Offset: first, Length: last - first + 1}, true, nil
}

// offsetOf gives the largest number for digits that do not fit.
func offsetOf(digits string) int64 {
	offset, _ := strconv.ParseInt(digits, 10, 64)
	return offset
}
