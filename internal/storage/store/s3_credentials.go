package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	gcaws "gocloud.dev/aws"
)

var (
	errNoCredentials = errors.New("no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	errNoRefresh     = errors.New("the AWS credentials could not be refreshed")
)

// refreshStalls is how many attempts a refresh may stall. That leaves a credential_process its minute.
const refreshStalls = 6

// s3Credentials follows the SDK's chain anew when the profile's files change, since the SDK reads them only once.
type s3Credentials struct {
	settings  url.Values
	hungAfter time.Duration

	// mu guards the rest. It is not held while credentials are fetched.
	mu       sync.Mutex
	provider aws.CredentialsProvider
	// files are as they were just before provider was made.
	files profileFiles
	// waitingSince is when a caller first gave up on the refresh that is under way, or zero.
	waitingSince time.Time
	hasWorked    bool
}

// loadS3Config reads the settings, the environment and the profile.
func loadS3Config(ctx context.Context, settings url.Values) (aws.Config, error) {
	files := statProfileFiles()
	config, err := gcaws.V2ConfigFromURLParams(ctx, settings)
	if err != nil {
		return aws.Config{}, err
	}

	if config.Credentials != nil && !aws.IsCredentialsProvider(config.Credentials, aws.AnonymousCredentials{}) {
		config.Credentials = &s3Credentials{settings: settings, hungAfter: refreshStalls * stallTimeout, provider: config.Credentials, files: files}
	}
	return config, nil
}

func (c *s3Credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.current(ctx).Retrieve(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && ctx.Err() != nil {
		if c.waitingSince.IsZero() {
			c.waitingSince = time.Now()
		}
		return aws.Credentials{}, err
	}

	c.waitingSince = time.Time{}
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("%w: %w", whyNoCredentials(err, c.hasWorked), err)
	}
	c.hasWorked = true
	return credentials, nil
}

// current also replaces a provider whose refresh has hung, since the SDK has every later caller wait for that one.
func (c *s3Credentials) current(ctx context.Context) aws.CredentialsProvider {
	c.mu.Lock()
	defer c.mu.Unlock()
	files := statProfileFiles()
	rotated := files.changedSince(c.files)
	hung := !c.waitingSince.IsZero() && time.Since(c.waitingSince) > c.hungAfter
	if !rotated && !hung {
		return c.provider
	}

	c.files = files
	c.waitingSince = time.Time{}
	config, err := gcaws.V2ConfigFromURLParams(context.WithoutCancel(ctx), c.settings)
	if err != nil { // a file is half written, and will change again
		return c.provider
	}
	c.provider = config.Credentials
	return c.provider
}

// whyNoCredentials tells a source of credentials that is down from one that is missing or has said no.
func whyNoCredentials(err error, hasWorked bool) error {
	status := statusOf(err)
	_, throttled := retry.DefaultThrottleErrorCodes[s3Code(err)]
	if isPassing(status) || throttled {
		return errNoRefresh
	}
	if status >= http.StatusBadRequest {
		return errNoCredentials
	}

	// The chain ends at EC2's metadata service, so that is what a machine without credentials fails to reach.
	operation, isRequest := errors.AsType[*smithy.OperationError](err)
	isLastResort := isRequest && operation.ServiceID == "ec2imds"
	_, unreachable := errors.AsType[*smithyhttp.RequestSendError](err)
	isDown := unreachable && !isLastResort
	if hasWorked || isDown {
		return errNoRefresh
	}
	return errNoCredentials
}
