package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/plain"
)

// Listed is a model as its server lists it.
type Listed struct {
	ID string
	// Owner tells some kinds of server apart.
	Owner string
	// ContextWindow is zero if the list does not say.
	ContextWindow int
}

// ErrNoAnswer marks a server that is down or still starting.
var ErrNoAnswer = errors.New("the server does not answer")

// Models asks a server for its models.
func (s Server) Models(ctx context.Context) ([]Listed, error) {
	endpoint, err := s.modelsURL()
	if err != nil {
		return nil, err
	}
	list, err := s.query(ctx, endpoint, nil)
	var models []Listed
	for _, m := range list.Get("data").Array() {
		if id := m.Get("id").Str; id != "" {
			// These are vLLM's field, llama.cpp's and those of gateways.
			window := Window(m, "max_model_len", "meta.n_ctx", "context_length", "max_input_tokens")
			models = append(models, Listed{plain.Line(id), m.Get("owned_by").Str, window})
		}
	}
	return models, err
}

func (s Server) modelsURL() (*url.URL, error) {
	base := s.BaseURL
	for _, endpoint := range []string{"/chat/completions", "/responses", "/messages"} {
		base = strings.TrimSuffix(base, endpoint)
	}
	return Route{Version: "v1", Path: "/models"}.URL(base)
}

// Call calls a server's own API, at a path beside /v1. With a body it is a POST.
func (s Server) Call(ctx context.Context, path string, body map[string]any) (gjson.Result, error) {
	endpoint, err := s.modelsURL()
	if err != nil {
		return gjson.Result{}, err
	}
	path, query, _ := strings.Cut(path, "?")
	endpoint.Path = strings.TrimSuffix(strings.TrimSuffix(endpoint.Path, "/models"), "/v1") + path
	endpoint.RawQuery = strings.Trim(endpoint.RawQuery+"&"+query, "&")
	return s.query(ctx, endpoint, body)
}

// maxListBytes is how much is read of a local server's list of models.
const maxListBytes = 4 << 20

func (s Server) query(ctx context.Context, endpoint *url.URL, body map[string]any) (gjson.Result, error) {
	access, err := s.Access(ctx, false)
	if err != nil {
		return gjson.Result{}, err
	}
	transport, err := s.Transport()
	if err != nil {
		return gjson.Result{}, err
	}
	request := &http.Request{Method: http.MethodGet, URL: endpoint, Header: http.Header{"User-Agent": {"smith"}}}
	if body != nil {
		data, _ := json.Marshal(body) // plain values always encode
		request.Method, request.ContentLength = http.MethodPost, int64(len(data))
		request.Body = io.NopCloser(bytes.NewReader(data))
		request.Header.Set("Content-Type", "application/json")
	}
	if password, ok := endpoint.User.Password(); ok {
		request.SetBasicAuth(endpoint.User.Username(), password)
	}
	Bearer(request.Header, access.Key)
	maps.Copy(request.Header, access.Header)
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil && ctx.Err() != nil {
		return gjson.Result{}, fmt.Errorf("%s did not answer in time: %w", endpoint.Host, ctx.Err())
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%w: %s",
			ErrNoAnswer, plain.Line(connectionFailure(endpoint.Host, err).detail))
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxListBytes)) // a part of a list is still of use
	switch status := response.StatusCode; {
	case status == http.StatusServiceUnavailable:
		return gjson.Result{}, fmt.Errorf("%w: %s is still starting (HTTP %d)", ErrNoAnswer, endpoint.Host, status)
	case status/100 != 2:
		return gjson.Result{}, fmt.Errorf("%s answers %s with HTTP %d", endpoint.Host, endpoint.Path, status)
	}
	return gjson.ParseBytes(text), nil
}

// Window returns the first of the fields that holds a possible context size, or zero.
func Window(object gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := object.Get(path).Int(); 0 < n && n < 1<<31 {
			return int(n)
		}
	}
	return 0
}
