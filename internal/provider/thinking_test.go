package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
)

const unverified = `{"error": {"param": "reasoning.summary", "code": "unsupported_value",
	"message": "Your organization must be verified to generate reasoning summaries."}}`

func TestAnUnverifiedOrganisationThinksWithoutSummaries(t *testing.T) {
	var refusals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gjson.GetBytes(check.Must(io.ReadAll(r.Body)), "reasoning").Raw != `{"effort":"medium"}` {
			refusals.Add(1)
			http.Error(w, unverified, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, wireNamed("responses").says("ok"))
	}))
	defer server.Close()
	p := connect(newHome(t).open(provider.Options{BaseURL: server.URL}), "openai")
	for range 2 {
		if reply := check.Must(p.Stream(t.Context(), hello(), nil)); reply.Text() != "ok" || refusals.Load() != 1 {
			t.Errorf("got %q after %d refusals", reply.Text(), refusals.Load())
		}
	}

	always := record(t, http.StatusBadRequest, unverified)
	_, err := connect(newHome(t).open(provider.Options{BaseURL: always.URL}),
		"openai").Stream(t.Context(), hello(), nil)
	check.ErrorContains(t, err, "must be verified")
}
