package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"smith.example/smith/llm"
)

func TestARetryAsksForNoMoreThanTheCreditCovers(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		p := serve(t, newHome(t), w.model, func(out http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `okens":3919`) {
				fmt.Fprint(out, w.says("paid"))
				return
			}
			http.Error(out, `{"error":{"message":"You requested up to 16384 tokens, but can only afford 3919."}}`,
				http.StatusPaymentRequired)
		})
		if _, err := p.Stream(t.Context(), hello(), nil); !fault(t, err).Fault.Retryable() {
			t.Fatalf("got %+v", err)
		}
		if reply, err := p.Stream(t.Context(), hello(), nil); err != nil || reply.Text() != "paid" {
			t.Error(show(reply, err))
		}
	})
}

func TestAPauseAndAFullWindowAreNotTheEndOfATurn(t *testing.T) {
	for name, body := range map[string]string{
		"anthropic": `data: {"type":"message","content":[{"type":"text","text":"a"}],"stop_reason":%q,"usage":{"input_tokens":7}}` + "\n\n",
		"chat": `data: {"choices":[{"delta":{"content":"a"},"finish_reason":%q}]}` + "\n\n" +
			`data: {"usage":{"prompt_tokens":7}}` + "\n\n",
	} {
		reply, err := wireNamed(name).decode(t, http.StatusOK, strings.NewReader(fmt.Sprintf(body, "pause_turn")))
		if err != nil || reply.Stop != llm.StopPause {
			t.Errorf("%s: %s", name, show(reply, err))
		}
		reply, err = wireNamed(name).
			decode(t, http.StatusOK, strings.NewReader(fmt.Sprintf(body, "model_context_window_exceeded")))
		if fault(t, err).Fault != llm.FaultOverflow || reply.Usage.Input != 7 {
			t.Errorf("%s: %s", name, show(reply, err))
		}
	}
}

func FuzzRateLimit(f *testing.F) {
	f.Add("Limit 30,000, Requested 41,000. Try again in 1m2.5s")
	f.Add(`{"error":{"resets_at":1793021400,"metadata":{"headers":{"X-RateLimit-Reset":"1e300"}}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, err := wireNamed("chat").decode(t, http.StatusTooManyRequests, strings.NewReader(body))
		if got := fault(t, err); got.RetryAfter < 0 || got.Fault == llm.FaultQuota && got.RetryAfter != 0 {
			t.Errorf("got %+v", got)
		}
	})
}
