package entries

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// HTTPRequest is the argument of smith.http.
type HTTPRequest struct {
	URL     string            `json:"url" shorthand:"true"`
	Method  string            `json:"method,omitempty" doc:"GET by default."`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
	Timeout float64           `json:"timeout,omitempty" doc:"Seconds for the whole exchange."`
	Text    bool              `json:"text,omitempty" doc:"Converts the response's body to UTF-8, from the encoding that it declares."`
	OnData  api.Func          `json:"on_data,omitzero" type:"fun(data: string, ctx: smith.Context)" doc:"Gets the body of a success as it comes, and of any size. The response then has none."`
}

// HTTPResponse is an answer with any status.
type HTTPResponse struct {
	URL     string            `json:"url" doc:"The address that answered, after any redirects."`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers" doc:"By lower-case name."`
	Body    []byte            `json:"body"`
}

func httpRequest(c *api.Call, r HTTPRequest) (HTTPResponse, error) {
	method := strings.ToUpper(cmp.Or(r.Method, http.MethodGet))
	request, err := http.NewRequestWithContext(c.Ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return HTTPResponse{}, err
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if err := permitAddress(c, request.URL); err != nil {
		return HTTPResponse{}, err
	}
	settle := func(session.Evidence) {}
	if method != http.MethodGet && method != http.MethodHead {
		if c.Workspace.Policy.ReadOnly() {
			return HTTPResponse{}, &policy.Denied{Message: "read-only mode allows only GET and HEAD requests"}
		}
		// The query and the user may hold keys, which must stay out of the session.
		target := url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}
		intent := session.Effect{Kind: "http", Target: method + " " + target.String()}
		if settle, err = c.Scope.Intend(c.Ctx, intent); err != nil {
			return HTTPResponse{}, err
		}
	}
	response, evidence, err := exchange(c, request, cmp.Or(seconds(r.Timeout), limits.HTTPTimeout), r.OnData)
	settle(evidence)
	if err != nil || !r.Text {
		return response, err
	}
	encoding, _, declared := charset.DetermineEncoding(response.Body, response.Headers["content-type"])
	if declared || !utf8.Valid(response.Body) {
		response.Body, err = encoding.NewDecoder().Bytes(response.Body)
	}
	response.Body = bytes.TrimPrefix(response.Body, []byte("\uFEFF"))
	return response, err
}

func exchange(
	c *api.Call, request *http.Request, timeout time.Duration, onData api.Func,
) (HTTPResponse, session.Evidence, error) {
	ctx, cancel := context.WithCancelCause(c.Ctx)
	defer cancel(nil)
	deadline := time.Now().Add(timeout)
	timer := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("timed out after %g s", timeout.Seconds())) })
	defer timer.Stop()
	redirected := false
	client := http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
		redirected = true
		if len(before) > limits.HTTPRedirects {
			return errors.New("too many redirects")
		}
		// The time that the user takes to answer is not the server's.
		timer.Stop()
		left := time.Until(deadline)
		err := permitAddress(c, next.URL)
		deadline = time.Now().Add(left)
		timer.Reset(left)
		return err
	}}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		evidence := session.Unknown
		if redirected {
			evidence = session.Applied
		} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			evidence = session.NotApplied
		}
		return HTTPResponse{}, evidence, fmt.Errorf("%s: %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := readBody(c, response, onData)
	result := HTTPResponse{response.Request.URL.String(), response.StatusCode, api.Headers(response.Header), body}
	return result, session.Applied, err
}

func readBody(c *api.Call, response *http.Response, onData api.Func) ([]byte, error) {
	if onData.Given() && response.StatusCode < http.StatusMultipleChoices {
		_, err := io.Copy(callbackWriter{c, onData}, response.Body)
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limits.HTTPBodyBytes+1))
	if len(body) > limits.HTTPBodyBytes {
		err = fmt.Errorf("the response from %s is over the limit of %d bytes",
			response.Request.URL.Host, limits.HTTPBodyBytes)
	}
	return body, err
}

type callbackWriter struct {
	call     *api.Call
	callback api.Func
}

func (w callbackWriter) Write(data []byte) (int, error) {
	return len(data), w.callback.Call(w.call, nil, data)
}

// permitAddress lets a host pass that the user approved in the plugin's
// manifest, and asks the policy about any other.
func permitAddress(c *api.Call, address *url.URL) error {
	host := address.Hostname()
	if address.Scheme != "http" && address.Scheme != "https" || host == "" {
		return errors.New("the URL must begin with http:// or https:// and a host")
	}
	within, named := c.GrantedFor(api.HTTP, host)
	switch {
	case named:
		return nil
	case !within:
		return fmt.Errorf("reaching %s needs the capability %q in the plugin's manifest", host, "http:"+host)
	}
	rule, err := c.Workspace.Policy.Parse(string(policy.RuleForURL(address)))
	if err != nil {
		return err
	}
	why := "The plugin " + c.Plugin.Name + " makes a request to " + address.Host
	return c.Workspace.Policy.Request(c.Ctx, c.Scope, why, rule)
}
