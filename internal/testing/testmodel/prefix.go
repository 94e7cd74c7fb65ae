package testmodel

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Extends says why a provider's cache of an earlier request would not serve the
// start of this one, or returns nil. Both must have come over HTTP.
func (r *Request) Extends(earlier *Request) error {
	was, is := earlier.cached(), r.cached()
	if strings.HasPrefix(is, was) {
		return nil
	}
	at := 0
	for at < min(len(was), len(is)) && was[at] == is[at] {
		at++
	}
	const around = 120
	excerpt := func(body string) string { return body[max(at-around, 0):min(at+around, len(body))] }
	return fmt.Errorf("the request differs from the one before at byte %d:\nwas: %s\nis:  %s",
		at, excerpt(was), excerpt(is))
}

// cached returns the body without what caches ignore, and with its list left open.
func (r *Request) cached() string {
	ignored := regexp.MustCompile(`,"cache_control":\{[^}]*\}|,"max_tokens":\d+`)
	return strings.TrimSuffix(ignored.ReplaceAllString(string(r.Body), ""), "]}")
}

// Preamble returns the system prompt and the tools' JSON, as they came over HTTP.
func (r *Request) Preamble() string {
	body := gjson.ParseBytes(r.Body)
	return r.System + body.Get("tools").Raw + body.Get(`input.#(type=="additional_tools").tools`).Raw
}
