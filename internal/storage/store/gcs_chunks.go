package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"google.golang.org/api/googleapi"
)

// chunkTransport makes the requests of a resumable upload through the sender in their context.
// The SDK can only bound a chunk's whole time, which would fail a slow link or sit out a stalled one.
type chunkTransport struct{ http.RoundTripper }

type senderKey struct{}

func withSender(ctx context.Context, requests sender) context.Context {
	return context.WithValue(ctx, senderKey{}, requests)
}

func (t chunkTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	requests, isUpload := request.Context().Value(senderKey{}).(sender)
	if !isUpload {
		return t.RoundTripper.RoundTrip(request)
	}
	if request.GetBody == nil {
		return nil, errors.New("the SDK made a request that cannot be repeated")
	}
	defer request.Body.Close()

	err = requests.send(request.Context(), func(ctx context.Context) error {
		response, err = t.attempt(request.WithContext(ctx)) //nolint:bodyclose // it is in memory
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// attempt reads the whole reply, since the request's context ends with the attempt.
func (t chunkTransport) attempt(request *http.Request) (*http.Response, error) {
	var err error
	request.Body, err = request.GetBody()
	if err != nil {
		return nil, err
	}

	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	isChunk := request.Header.Get("Content-Range") != ""
	isGone := response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone
	if isChunk && isGone {
		return nil, errUploadLost
	}
	err = googleapi.CheckResponse(response)
	if err != nil {
		return nil, err
	}

	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(reply))
	return response, nil
}
