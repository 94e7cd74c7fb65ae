package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// looks returns a round in which the model reads an image, which its type names.
func looks(n, size int) []*llm.Message {
	messages := round(n)
	messages[1].Content = []llm.Block{
		{Type: llm.Image, MIMEType: fmt.Sprintf("image/n%d.", n), Data: make([]byte, size)},
	}
	return messages
}

func TestTheOldestImagesMakeRoomAndRarelyCostTheCache(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		registry := newHome(t).open(offlineOptions())
		p, req, before, misses := connect(registry, w.model), hello(), "", 0
		req.MaxTokens = 100
		for n := range 2 * limits.RequestImages {
			req.Messages = append(req.Messages, looks(n, 3)...)
			body := strings.ReplaceAll(payload(p, *req), `,"cache_control":{"type":"ephemeral"}`, "")
			if count := strings.Count(body,
				"image/n"); count > limits.RequestImages || count <= min(n, limits.RequestImages/2-1) ||
				!strings.Contains(body, fmt.Sprintf("image/n%d.", n)) {
				t.Fatalf("request %d holds %d images, or not the newest", n, count)
			}
			if !strings.HasPrefix(body, before) {
				misses++
			}
			before = strings.TrimSuffix(body, "]}")
		}
		if misses != 2 || payload(p, *req) != payload(connect(registry, w.model), *req) {
			t.Errorf("the prefix changed %d times, or a restart changes it", misses)
		}
	})
}

func TestLargeImagesStayUnderTheLimit(t *testing.T) {
	req := hello()
	for n := range 10 {
		req.Messages = append(req.Messages, looks(n, limits.ImageBytes)...)
	}
	body := payload(newHome(t).offline("anthropic/claude-sonnet-4-6"), *req)
	if len(body) > 20e6 || !strings.Contains(body, "image/n9.") || !strings.Contains(body, "left out") {
		t.Errorf("a request of %d bytes holds %d images", len(body), strings.Count(body, "image/n"))
	}
}

func TestARefusedAmountOfImagesIsHalved(t *testing.T) {
	w := wireNamed("chat")
	for refusal, status := range map[string]int{
		"Too many images in request. Max is 5.":              400,
		"At most 5 image(s) may be provided in one request.": 400,
		"<html>Request Entity Too Large</html>":              413,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if body := string(check.Must(io.ReadAll(r.Body))); strings.Count(body, "image/n") > 5 ||
				!strings.Contains(body, "image/n11.") {
				http.Error(rw, refusal, status)
				return
			}
			fmt.Fprint(rw, w.says("seen"))
		}))
		defer server.Close()
		p, req := connect(newHome(t).open(provider.Options{BaseURL: server.URL}), w.model), hello()
		for n := range 12 {
			req.Messages = append(req.Messages, looks(n, 10_000)...)
		}
		for attempt := 1; ; attempt++ {
			if _, err := p.Stream(t.Context(), req, nil); err == nil {
				break
			} else if attempt == 3 || !fault(t, err).Fault.Retryable() {
				t.Fatalf("attempt %d: %v", attempt, err)
			}
		}
	}
}
