package provider_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func TestAReplyThatReachesALimitIsCutOffWhateverTheServerSays(t *testing.T) {
	for _, file := range check.Must(txtar.ParseFile("testdata/cut-off.txtar")).Files {
		name := strings.Fields(file.Name)
		server := record(t, http.StatusOK, string(file.Data))
		for spare := range 2 {
			models := fmt.Sprintf(
				`{"providers": {"p": {"baseUrl": %q, "api": "openai-responses", "models": [{"id": "m", %q: %d}]}}}`,
				server.URL, name[0], check.Must(strconv.Atoi(name[1]))+spare)
			model := connect(newHome(t).write("models.json", models).open(provider.Options{}), "p/m")
			reply, err := model.Stream(t.Context(), hello(), nil)
			if err != nil || (reply.Stop == llm.StopLength) != (spare == 0) {
				t.Errorf("%s, with %d tokens to spare: got %s", file.Name, spare, show(reply, err))
			}
		}
	}
}
