package wire

import (
	"errors"
	"net/url"
	"strings"
)

// Route is the path of a wire's endpoint.
type Route struct {
	// Version is the path element that comes between a bare host and Path.
	Version string
	// Versionless is set where base URLs are customarily given without Version.
	Versionless bool
	Path, Query string
}

// URL returns the endpoint under a base URL, which may already name it.
func (r Route) URL(base string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Not quoted, as it may hold a password.
		return nil, errors.New("the base URL must be like https://host/path or http://localhost:8080/v1")
	}
	path, whole := strings.CutSuffix(strings.TrimRight(u.Path, "/"), r.Path)
	versioned := strings.HasPrefix(path[strings.LastIndexByte(path, '/')+1:], "v1")
	// Hosted gateways may serve at their root, but local servers do not.
	bareHost := path == "" && (u.Scheme == "http" || u.Host == "api.openai.com")
	if !whole && r.Version != "" && (bareHost || r.Versionless && !versioned) {
		path += "/" + r.Version
	}
	u.Path, u.RawPath = path+r.Path, ""
	u.RawQuery = strings.Trim(u.RawQuery+"&"+r.Query, "&")
	return u, nil
}
