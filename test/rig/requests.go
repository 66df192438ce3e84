package rig

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// StoreRequest is one that a Bucket has received.
type StoreRequest struct {
	// Method is LIST for a listing, whose Key is its prefix.
	Method, Key string
	// Bytes is the size of the reply's body.
	Bytes      int64
	Start, End time.Time
}

// Count adds up the requests whose method and key, with a space between, match a pattern.
func Count(requests []StoreRequest, pattern string) (count int, bytes int64) {
	matcher := regexp.MustCompile(pattern)
	for _, request := range requests {
		if matcher.MatchString(request.Method + " " + request.Key) {
			count++
			bytes += request.Bytes
		}
	}
	return count, bytes
}

// RoundTrips is the length of the longest run of requests of which each began after the last had ended.
func RoundTrips(requests []StoreRequest) (trips int) {
	requests = slices.SortedFunc(slices.Values(requests), func(a, b StoreRequest) int { return a.End.Compare(b.End) })

	var last time.Time
	for _, request := range requests {
		if request.Start.After(last) && !request.End.IsZero() {
			trips++
			last = request.End
		}
	}
	return trips
}

// requestOf is the record of a request that has just arrived.
func requestOf(r *http.Request) *StoreRequest {
	key := strings.TrimPrefix(r.URL.Path, "/"+BucketName)
	key = strings.TrimPrefix(key, "/")

	if r.Method == http.MethodGet && key == "" {
		return &StoreRequest{Method: "LIST", Key: r.URL.Query().Get("prefix"), Start: time.Now()}
	}
	return &StoreRequest{Method: r.Method, Key: key, Start: time.Now()}
}
