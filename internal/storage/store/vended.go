package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Credentials are what another system's catalog hands out, or vends, for the files of one table.
// Each cloud reads its own fields. With none set, those of the environment are used.
type Credentials struct {
	// These are for S3.
	KeyID, Secret, SessionToken string
	// Token is an OAuth token for GCS, or a shared access signature for Azure.
	Token string
}

// Format keeps the secrets out of whatever prints them.
func (Credentials) Format(out fmt.State, _ rune) { fmt.Fprint(out, "(credentials)") }

// Vendor supplies credentials that are good for now. An object is named as Location.String names it.
// Its errors wrap ErrUnavailable or ErrDenied.
type Vendor interface {
	// Credentials is called for every request.
	Credentials(ctx context.Context, object string) (Credentials, error)
	// Replace is for credentials that the store has denied, and that may have expired early. It may return the same ones.
	Replace(ctx context.Context, object string, denied Credentials) (Credentials, error)
}

// vendedCloud is a cloud that asks a vendor for the credentials of each request. It only reads.
type vendedCloud struct {
	location Location
	// kinds is any cloud of the same provider.
	kinds interface{ kind(error) error }

	// mu guards the rest.
	mu     sync.Mutex
	vendor Vendor
	clouds map[Credentials]cloud
}

// keptClouds leaves room for a table whose folders have credentials of their own.
const keptClouds = 8

func openVended(location Location, vendor Vendor) *Store {
	vended := &vendedCloud{location: location, vendor: vendor, clouds: map[Credentials]cloud{}}
	switch location.scheme {
	case "s3":
		vended.kinds = s3Cloud{}
	case "gs":
		vended.kinds = gcsCloud{}
	default:
		vended.kinds = azureCloud{}
	}

	// Another program wrote the table, without storedPrefix's escapes. SeaweedFS puts 0x1F in the paths of nested namespaces.
	backend := newBucket(location, vended)
	if location.path != "" {
		backend.prefix = location.path + "/"
	}

	opened := New(location, backend)
	opened.vended = vended
	return opened
}

func (v *vendedCloud) setVendor(vendor Vendor) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.vendor = vendor
}

func (v *vendedCloud) currentVendor() Vendor {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.vendor
}

func (v *vendedCloud) cloudWith(ctx context.Context, credentials Credentials) (cloud, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if known, ok := v.clouds[credentials]; ok {
		return known, nil
	}

	opened, err := openCloudWith(ctx, v.location, credentials)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if len(v.clouds) >= keptClouds {
		clear(v.clouds)
	}
	v.clouds[credentials] = opened
	return opened, nil
}

// request makes a request for an object. If that is denied and the vendor has other credentials, it tries those too.
func (v *vendedCloud) request(ctx context.Context, name string, send func(cloud) error) error {
	vendor := v.currentVendor()
	object := v.location.scheme + "://" + v.location.bucket + "/" + name
	first, err := vendor.Credentials(ctx, object)
	if err != nil {
		return err
	}
	refusal := v.sendWith(ctx, first, send)
	if !v.isDenial(refusal) {
		return refusal
	}

	second, err := vendor.Replace(ctx, object, first)
	if err != nil {
		return err
	}
	if second == first {
		return refusal
	}
	return v.sendWith(ctx, second, send)
}

func (v *vendedCloud) sendWith(ctx context.Context, credentials Credentials, send func(cloud) error) error {
	signed, err := v.cloudWith(ctx, credentials)
	if err != nil {
		return err
	}
	return send(signed)
}

func (v *vendedCloud) isDenial(err error) bool {
	return err != nil && !hasKind(err) && errors.Is(v.kind(err), ErrDenied)
}

func (v *vendedCloud) get(ctx context.Context, name string, offset, length int64) (body io.ReadCloser, info Info, err error) {
	err = v.request(ctx, name, func(c cloud) error {
		body, info, err = c.get(ctx, name, offset, length)
		return err
	})
	return body, info, err
}

func (v *vendedCloud) list(ctx context.Context, request pageRequest) (listed page, err error) {
	err = v.request(ctx, request.prefix, func(c cloud) error {
		listed, err = c.list(ctx, request)
		return err
	})
	return listed, err
}

var errOnlyRead = fmt.Errorf("%w: a catalog's table is only ever read", ErrRefused)

func (*vendedCloud) put(context.Context, string, *io.SectionReader, bool) (string, error) {
	return "", errOnlyRead
}

func (*vendedCloud) putInParts(context.Context, string, *io.SectionReader, sender) error {
	return errOnlyRead
}

func (*vendedCloud) remove(context.Context, string, string) error { return errOnlyRead }

func (v *vendedCloud) kind(err error) error { return v.kinds.kind(err) }
