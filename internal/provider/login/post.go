package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

const formType = "application/x-www-form-urlencoded"

// errRefused marks an answer that trying again will not change.
var errRefused = errors.New("refused")

// post sends a credential to an authorisation server. It follows no redirect, which would carry it elsewhere.
func post(ctx context.Context, client *http.Client, address, contentType, body string) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.TokenRequest)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json"}, "User-Agent": {"smith"}}
	response, err := client.Transport.RoundTrip(request)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("cannot reach %s: %w", request.Host, err)
	}
	defer response.Body.Close()
	const enough = 1 << 20
	data, err := io.ReadAll(io.LimitReader(response.Body, enough))
	reply, status := gjson.ParseBytes(data), response.StatusCode
	why := plain.Excerpt(cmp.Or(reply.Get("error_description").Str, reply.Get("error.message").Str,
		reply.Get("error").Str, response.Status), 200)
	switch {
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden:
		return reply, fmt.Errorf("%s %w: %s", request.Host, errRefused, why)
	case status/100 != 2:
		return reply, fmt.Errorf("%s failed: %s", request.Host, why)
	}
	return reply, err
}
