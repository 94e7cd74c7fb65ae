// Package cloud reaches models through a company's own account at Amazon or Google: it finds the credentials, and
// gives a request of the usual wire the cloud's path and signature.
package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/wire"
)

// BedrockVersion is what Bedrock calls the version of the Messages wire.
const BedrockVersion = "bedrock-2023-05-31"

// Bedrock is an AWS account. It is safe for concurrent use.
type Bedrock struct {
	// Region is never empty.
	Region      string
	credentials *aws.CredentialsCache
	signer      *v4.Signer
}

// NewBedrock reads the profile, and leaves its credentials until a request needs them.
func NewBedrock(c *config.Config) *Bedrock {
	p := readProfile(c)
	return &Bedrock{
		Region: cmp.Or(c.Getenv("AWS_REGION"), c.Getenv("AWS_DEFAULT_REGION"), p.values["region"], "us-east-1"),
		credentials: aws.NewCredentialsCache(p.provider(c), func(o *aws.CredentialsCacheOptions) {
			o.ExpiryWindow = time.Minute
		}),
		signer: v4.NewSigner(),
	}
}

// URL is the region's address.
func (b *Bedrock) URL() string { return "https://bedrock-runtime." + b.Region + ".amazonaws.com" }

// ModelPrefix picks the inference profiles that keep requests in the region's part of the world, where it has them.
func (b *Bedrock) ModelPrefix() string {
	geography, rest, _ := strings.Cut(b.Region, "-")
	switch {
	case strings.HasPrefix(rest, "gov-"):
		geography = "us-gov"
	case geography != "us" && geography != "eu":
		geography = "global"
	}
	return geography + ".anthropic."
}

// Authorize completes the access to a model. With no bearer token, requests are signed.
func (b *Bedrock) Authorize(ctx context.Context, access *wire.Access, model string, refused bool) error {
	var keys aws.Credentials
	if wire.Bearer(access.Header, access.Key); access.Key == "" {
		if refused {
			b.credentials.Invalidate()
		}
		var err error
		if keys, err = b.credentials.Retrieve(ctx); err != nil {
			return fmt.Errorf("amazon-bedrock: %w", cmp.Or(errors.Unwrap(err), err)) // without the cache's own words
		}
	}
	access.Key, access.Renewable, access.Secrets = "", keys.CanExpire, []string{keys.SessionToken}
	access.Header.Set("Accept", "application/json")
	access.Finish = func(request *http.Request, body [][]byte) error {
		request.URL = under(request.URL, "/model/"+url.PathEscape(model)+"/invoke-with-response-stream")
		if !keys.HasKeys() {
			return nil
		}
		sum := sha256.New()
		for _, piece := range body {
			sum.Write(piece)
		}
		return b.signer.SignHTTP(ctx, keys, request, hex.EncodeToString(sum.Sum(nil)), "bedrock", b.Region, time.Now())
	}
	return nil
}

// under returns an address with an escaped path added to it.
func under(base *url.URL, path string) *url.URL {
	u := *base
	u.RawPath = strings.TrimRight(base.EscapedPath(), "/") + path
	u.Path, _ = url.PathUnescape(u.RawPath) // both parts were escaped
	return &u
}
