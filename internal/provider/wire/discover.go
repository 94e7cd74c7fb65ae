package wire

import (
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

// FirstModel asks a server for its models, as local servers let one, and returns
// the first that can chat.
func (s Server) FirstModel(ctx context.Context) (string, error) {
	endpoint, err := Route{Version: "v1", Path: "/models"}.URL(strings.TrimSuffix(s.BaseURL, "/chat/completions"))
	if err != nil {
		return "", err
	}
	access, err := s.Access(ctx, false)
	if err != nil {
		return "", err
	}
	transport, err := s.Transport()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.ProviderConnect)
	defer cancel()
	request := &http.Request{Method: http.MethodGet, URL: endpoint, Header: access.Header.Clone()}
	Bearer(request.Header, access.Key)
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return "", errors.New(plain.Line(connectionFailure(endpoint.Host, err).words))
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, limits.ModelListBytes)) // the first is enough
	for _, id := range gjson.GetBytes(body, "data.#.id").Array() {
		if id.Str != "" && !strings.Contains(id.Str, "embed") {
			return valid(id.Str), nil
		}
	}
	return "", fmt.Errorf("%s lists no model (HTTP %d); load one there", endpoint.Host, response.StatusCode)
}
