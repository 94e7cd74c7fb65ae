package wire

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// A failure is an error as the provider gave it. Its detail may hold a secret.
type failure struct {
	fault      llm.Fault
	status     int
	detail     string
	retryAfter time.Duration
	// advice is the next step for the user.
	advice string
	// affordable is how many tokens of reply the account's credit still covers, if the provider says.
	affordable int
}

// readFailure reads a refusal's body, or with status 0 an error inside a stream.
func readFailure(status int, header http.Header, body string) *failure {
	body = body[:min(len(body), maxErrorBytes)]
	f := &failure{status: status, detail: body}
	var document gjson.Result
	if gjson.Valid(body) {
		document = gjson.Parse(body)
		if document.IsArray() {
			document = document.Get("0")
		}
		message := firstString(document,
			"error.message", "message", "Message", "error", "detail", "detail.0.msg", "error_description", "@this")
		f.detail = cmp.Or(message, body)
		// A gateway's own message hides the one from the provider behind it.
		if cause := document.Get("error.metadata.raw").Str; cause != "" {
			f.detail += ": " + cause
		}
	} else if strings.HasPrefix(strings.TrimSpace(body), "<") {
		markup := regexp.MustCompile(`(?is)<(script|style)\b.*?(</(script|style)>|$)|<[^>]*>?`)
		f.detail = html.UnescapeString(markup.ReplaceAllString(body, " "))
	}
	// An error's codes count, but not the rest, which may quote the model's text.
	texts := []string{f.detail}
	for _, path := range []string{"type", "code", "status", "error.type", "error.code", "error.status",
		"error.details.#.reason"} {
		code := document.Get(path)
		texts = append(texts, code.String())
		if n := int(code.Int()); status == 0 && 400 <= n && n < 600 {
			status = n
		}
	}
	text := strings.ToLower(strings.Join(texts, " "))
	f.fault = classify(status, text)
	f.readLimit(header, document, text)
	return f
}

func firstString(document gjson.Result, paths ...string) string {
	for _, path := range paths {
		if text := document.Get(path).Str; text != "" {
			return text
		}
	}
	return ""
}

// classify looks at the message first, since statuses are often wrong: overflow
// comes as 500 and a bad key as 400. Order matters, as a rate limit may speak of
// tokens and an empty account is refused with 429.
func classify(status int, text string) llm.Fault {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	// These two name tools and their parameters, which may be called anything.
	case says("tool_use_failed", "output_parse_failed"): // Groq refuses the model's own bad call
		return llm.FaultOverloaded
	case says("invalid schema", "input_schema", "function_declarations", "schema conversion failed"):
		return llm.FaultOther
	case says("subscription_sharing_usage_unavailable", "subscription_sharing_user_unavailable"):
		return llm.FaultOverloaded
	case says("subscription_sharing_user_not_eligible", "subscription_sharing_unsupported"):
		return llm.FaultOther
	case status == http.StatusPaymentRequired,
		says("insufficient_quota", "credit balance", "insufficient balance", "insufficient credits", "billing_error",
			"can only afford", "specified api usage limits", "monthly spending limit", "usage_not_included"):
		return llm.FaultQuota
	case status == http.StatusTooManyRequests,
		says("rate limit", "rate_limit", "ratelimit", "too many requests", "too_many_requests", "resource_exhausted",
			"per minute", "throttl", "usage_limit"):
		return llm.FaultRateLimit
	case status == http.StatusUnauthorized,
		says("api key not valid", "api_key_invalid", "invalid api key", "invalid_api_key", "incorrect api key",
			"api key expired", "invalid x-api-key", "authentication_error", "unauthenticated",
			"subscription_sharing_invalid_user"):
		return llm.FaultAuth
	case says("context length", "context_length", "context window", "context_window", "context size", "context_size",
		"context limit", "prompt is too long", "prompt too long", "input is too long", "maximum prompt length",
		"input token count", "reduce the length of the messages", "model token limit", "max_model_len",
		"maximum model length", "range of input length", "maximum allowed input length", "prompt exceeds max length",
		"request_too_large", "decoded body exceeds"):
		return llm.FaultOverflow
	case says("image") && status < 500 && says("invalid", "unsupported", "not support", "process", "exceed", "decode",
		"too large", "too many", "does not match", "not valid", "only supported", "no endpoints"),
		says("image input is not supported", "unknown variant `image_url`", "not a multimodal model"):
		return llm.FaultImage
	case status == http.StatusRequestEntityTooLarge:
		return llm.FaultOverflow
	case status < 500 && (says("signature") && says("thinking", "thought") ||
		says("encrypted content", "encrypted_content", "of type 'reasoning'", "required 'reasoning' item",
			"`redacted_thinking`", "property 'reasoning", ".reasoning: reasoning is not supported")):
		return llm.FaultSignature
	case status == http.StatusForbidden, says("permission_error", "permission_denied"):
		return llm.FaultAuth
	case status >= 500 && status != http.StatusNotImplemented,
		status == http.StatusRequestTimeout,
		status == http.StatusConflict,
		says("overloaded", "at capacity", "over_capacity", "no_capacity", "high demand", "server_busy"),
		status == 0 &&
			says("server_error", "api_error", "internal", "unavailable", "timeout", "timed out", "try again",
				"disconnected", "modelstreamerror"):
		return llm.FaultOverloaded
	}
	return llm.FaultOther
}

// minSecretLen spares placeholders such as "ollama", which are ordinary words.
const minSecretLen = 8

// maxErrorRunes is how much of a provider's message an error shows: enough for the cause, but not a whole page
// of HTML.
const maxErrorRunes = 400

// explain returns the failure as one line with no secret in it.
func (f *failure) explain(target *Target, secrets []string) *llm.Error {
	detail := f.detail
	for _, secret := range secrets {
		if len(secret) >= minSecretLen {
			detail = strings.ReplaceAll(detail, secret, "[redacted]")
		}
	}
	detail = plain.Excerpt(detail, maxErrorRunes)
	message := target.Provider + ": " + cmp.Or(detail, http.StatusText(f.status), "an error with no message")
	if f.status != 0 {
		message += " (HTTP " + strconv.Itoa(f.status) + ")"
	}
	switch {
	case f.advice != "":
		message += "; " + f.advice
	case f.fault == llm.FaultAuth && target.Compat.Plan:
		message += "; sign in again with `smith auth login " + target.Provider + "`"
	case f.fault == llm.FaultAuth && target.Compat.CloudVersion != "":
		message += "; check the credentials, and that the account may use this model in this region"
	case f.fault == llm.FaultAuth:
		message += "; check the key, or set one with `smith auth login " + target.Provider + "`"
	case f.status == http.StatusNotFound:
		message += "; check the model id (`smith --list-models`) and the base URL"
	}
	return &llm.Error{Fault: f.fault, Status: f.status, Message: message, RetryAfter: f.retryAfter}
}

// connectionFailure explains an error from the network.
func connectionFailure(host string, err error) *failure {
	var unverified *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	var dial *net.OpError
	switch {
	case errors.Is(err, errCertificates):
		return &failure{fault: llm.FaultOther, detail: err.Error()}
	case errors.As(err, &unverified):
		return &failure{
			fault: llm.FaultOther,
			detail: fmt.Sprintf("cannot trust %s (%v); for a private CA, set SSL_CERT_FILE to its certificate",
				host, unverified.Err),
		}
	case errors.As(err, &notTLS):
		return &failure{fault: llm.FaultOther, detail: host + " does not speak TLS; start the base URL with http://"}
	case errors.As(err, &dial) && dial.Op == "proxyconnect":
		return &failure{
			fault:  llm.FaultConnection,
			detail: fmt.Sprintf("cannot reach the proxy (%v); check HTTPS_PROXY and HTTP_PROXY", dial.Err),
		}
	case errors.As(err, &dial) && dial.Op == "dial":
		return &failure{
			fault: llm.FaultConnection,
			detail: fmt.Sprintf("cannot reach %s (%v); check the network, and that the server is running",
				host, dial.Err),
		}
	}
	return &failure{fault: llm.FaultConnection, detail: fmt.Sprintf("the connection to %s broke (%v)", host, err)}
}
