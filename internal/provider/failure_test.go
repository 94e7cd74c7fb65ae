package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func TestRefusalsAreClassifiedByBodyAndStatus(t *testing.T) {
	says := func(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }
	for _, test := range []struct {
		status int
		body   string
		want   llm.Fault
		shows  string
	}{
		{401, says("no"), llm.FaultAuth, "smith auth login"},
		{403, "", llm.FaultAuth, "Forbidden (HTTP 403)"},
		{400, `[{"error":{"message":"Bad.","details":[{"reason":"API_KEY_INVALID"}]}}]`, llm.FaultAuth, "Bad."},
		{400, `{"code":"x","error":"Incorrect API key given"}`, llm.FaultAuth, "Incorrect"},
		{429, says("too many input tokens for the context window this minute"), llm.FaultRateLimit, "tokens"},
		{413, says("Request too large on tokens per minute; reduce the length of the messages"), llm.FaultQuota,
			"/compact"},
		{429, says("Over tokens per min: Limit 30,000, Requested 41,000."), llm.FaultQuota, "/compact"},
		{429, says("Over tokens per min: Limit 30000, Used 29000, Requested 2000."), llm.FaultRateLimit, ""},
		{429, says("Quota exceeded for requests, limit: 0, model: m. Please retry in 25s."), llm.FaultQuota, "billing"},
		{429, says("Quota exceeded for requests, limit: 0.5 a second"), llm.FaultRateLimit, ""},
		{429, `{"error":{"message":"Retry in 9s.","details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}`,
			llm.FaultQuota, "later"},
		{429, says("Over tokens per day. Please try again in 7m1s."), llm.FaultRateLimit, ""},
		{429, says("Over free-models-per-day."), llm.FaultQuota, "--fallback-model"},
		{402, says("You requested up to 9000 tokens, but can only afford 0."), llm.FaultQuota, "add credit"},
		{429, `{"error":{"message":"No funds.","code":"insufficient_quota"}}`, llm.FaultQuota, "add credit"},
		{402, says("pay up"), llm.FaultQuota, "pay up"},
		{500, says("The context size was passed"), llm.FaultOverflow, ""},
		{400, says("prompt is too long: 9 > 8"), llm.FaultOverflow, ""},
		{400, says("Input of text and image tokens exceeds the context window; invalid request"), llm.FaultOverflow,
			""},
		{400, `{"error":{"message":"Provider error","metadata":{"raw":"over the maximum context length"}}}`,
			llm.FaultOverflow, "maximum"},
		{413, "<html><title>413</title></html>", llm.FaultOverflow, ""},
		{529, says("busy"), llm.FaultOverloaded, ""},
		{408, "", llm.FaultOverloaded, ""},
		{502, "<html>\n<script>x()</script><h1>Bad Gateway</h1>" + strings.Repeat("<p>more</p>\n", 9000),
			llm.FaultOverloaded, "p: Bad Gateway more"},
		{400, says("messages.2.content.0.image.source: Could not process image"), llm.FaultImage, ""},
		{400, says("Invalid `signature` in `thinking` block"), llm.FaultSignature, ""},
		{400, says("'messages.1': property 'reasoning_content' is unsupported"), llm.FaultSignature, ""},
		{400, says("The encrypted content could not be verified"), llm.FaultSignature, ""},
		{400, `{"error":{"message":"Bad call.","failed_generation":"a rate limit, a context window"}}`, llm.FaultOther,
			"Bad call."},
		{400, `{"error":{"message":"Invalid call of view_image.","code":"tool_use_failed"}}`, llm.FaultOverloaded, ""},
		{400, says("Invalid schema for function 'draw_image'"), llm.FaultOther, "draw_image"},
		{400, says("tools.3.custom.input_schema.properties.context_length: bad"), llm.FaultOther, ""},
		{422, `{"detail":[{"msg":"Extra inputs"}]}`, llm.FaultOther, "Extra inputs"},
		{404, "no\x1b[2Jsuch\r\npage\xff", llm.FaultOther, "--list-models"},
		{400, `{"odd":1}`, llm.FaultOther, `{"odd":1}`},
	} {
		_, err := wireNamed("chat").decode(t, test.status, strings.NewReader(test.body))
		got := fault(t, err)
		if got.Fault != test.want || got.Status != test.status || !strings.Contains(got.Message, test.shows) ||
			len(got.Message) > 600 || strings.ContainsAny(got.Message, "<\n\r\x1b") {
			t.Errorf("%d %.80s: got %+v, want %s", test.status, test.body, got, test.want)
		}
	}
}

func serve(t *testing.T, h *home, model string, handler http.HandlerFunc) llm.Provider {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(h.open(provider.Options{BaseURL: server.URL}), model)
}

func TestRetryAfter(t *testing.T) {
	for _, test := range []struct {
		header, value, body string
		want                time.Duration
	}{
		{"Retry-After", "7", "", 7 * time.Second},
		{"Retry-After", "0.5", "", time.Second / 2},
		{"X", "", "Over the rate. Please retry after 6 seconds.", 6 * time.Second},
		{"X", "", "Please try again in 1m2.5s. Need more?", 62500 * time.Millisecond},
		{"X", "", "Try again in 2 minutes.", 2 * time.Minute},
		{"X", "", "The limit resets at 2001-01-01T02:00:00Z.", 2 * time.Hour},
		{"X", "", `{"error":{"type":"usage_limit_reached","resets_in_seconds":5400}}`, 90 * time.Minute},
		{"X", "", `{"error":{"metadata":{"headers":{"X-RateLimit-Remaining":"0","X-RateLimit-Reset":"1000000000000"}}}}`,
			time.Unix(1e9, 0).Sub(time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC))},
		{"X-Ratelimit-Reset-Tokens", "7.5s", "", 7500 * time.Millisecond},
		{"X-Ratelimit-Reset-Requests", "20h", "", time.Minute},
		{"Anthropic-Ratelimit-Input-Tokens-Reset", "2001-01-01T00:00:40Z", "", 40 * time.Second},
		{"Retry-After", "-3", "", 0},
		{"Retry-After", "soon", "", 0},
		{"Retry-After", "Mon, 01 Jan 2001 00:01:00 GMT", "", time.Minute},
		{"Retry-After-Ms", "250", "", time.Second / 4},
		{"Other", "", `{"error":{"message":"Slow down, and try again in 1.5s. Thanks."}}`, 1500 * time.Millisecond},
		{"Other", "", `{"error":{"details":[{},{"retryDelay":"48s"}]}}`, 48 * time.Second},
	} {
		_, err := serve(t, newHome(t), "local/m", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
			w.Header().Set(test.header, test.value)
			http.Error(w, test.body, http.StatusTooManyRequests)
		}).Stream(t.Context(), hello(), nil)
		if got := fault(t, err).RetryAfter; got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

// thenSilence sends the start of a stream, and holds it open.
func thenSilence(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if start != "" {
			fmt.Fprint(w, start)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func TestSilenceTimesOut(t *testing.T) {
	w, h := wireNamed("chat"), newHome(t).write("settings.json", `{"httpIdleTimeoutMs": 30}`)
	for _, start := range []string{"", fmt.Sprintf(w.delta, "half"), `data: {"cho`} {
		_, err := serve(t, h, w.model, thenSilence(start)).Stream(t.Context(), hello(), nil)
		if check.ErrorContains(
			t, err, "sent nothing for 30ms; if the model needs longer, raise httpIdleTimeoutMs",
		); fault(
			t,
			err,
		).Fault != llm.FaultConnection {
			t.Errorf("after %q: got %+v", start, err)
		}
	}
}

func TestAFinishedReplyDoesNotWaitForTheStreamToClose(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		t.Parallel()
		h := newHome(t).write("settings.json", `{"httpIdleTimeoutMs": 0}`)
		if reply, err := serve(t, h, w.model,
			thenSilence(w.says("all"))).Stream(t.Context(), hello(), nil); err != nil ||
			reply.Text() != "all" {
			t.Error(show(reply, err))
		}
	})
}

func TestCancellingKeepsWhatHadArrived(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := serve(t, newHome(t), w.model,
			thenSilence(fmt.Sprintf(w.delta, "half"))).Stream(ctx, hello(), func(llm.Delta) { cancel() })
		if !errors.Is(err, context.Canceled) || reply.Text() != "half" || reply.Stop != "" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestErrorsNeverRepeatASecret(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		name, _, _ := strings.Cut(w.model, "/")
		h := newHome(t, "TOKEN=SECRET-in-a-header").
			write("models.json", fmt.Sprintf(`{"providers": {%q: {"apiKey": "SECRET/in+the=key", "headers": {"X-Token": "Token $TOKEN"}}}}`, name))
		for _, form := range []string{`%s`, `{"error":{"message":"%s"}}`, "<p>%s</p>", "event: error\ndata: %s\n\n"} {
			_, err := serve(t, h, w.model, func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasPrefix(form, "event") {
					w.WriteHeader(http.StatusUnauthorized)
				}
				// Often enough that one is cut by the end of the excerpt.
				echo := r.Header.Get(
					"Authorization",
				) + r.Header.Get(
					"X-Api-Key",
				) + r.Header.Get(
					"X-Goog-Api-Key",
				) + " " + r.Header.Get(
					"X-Token",
				)
				fmt.Fprintf(w, form, strings.Repeat(echo, 20))
			}).Stream(t.Context(), hello(), nil)
			if check.ErrorContains(t, err, "[redacted]"); strings.Contains(err.Error(), "SE") {
				t.Error(err)
			}
		}
	})
}
