package app_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

// randomReplies scripts a prompt's rounds: thoughts, parallel calls that read,
// write and fail, attempts that break, and at last an answer.
func randomReplies(random *rand.Rand) string {
	var replies []string
	for range random.IntN(3) {
		n := random.Int()
		lines := []string{
			"think Let me see.", "say On it.", "call ls {}",
			fmt.Sprintf(`call write {"path": "file%d", "content": "text"}`, n),
			fmt.Sprintf(`call read {"path": "absent%d"}`, n), fmt.Sprintf("call unheard_of%d {}", n),
		}
		from := random.IntN(len(lines))
		reply := strings.Join(lines[from:], "\n")
		if random.IntN(4) == 0 {
			replies = append(replies, reply+"\ncut")
		}
		replies = append(replies, reply)
	}
	return strings.Join(append(replies, "think Nearly there.\nsay Done."), "\n---\n")
}

func TestRequestsKeepTheirPrefixThroughASessionAndItsRestarts(t *testing.T) {
	for seed, provider := range []string{"anthropic", "openai", "google", "local"} {
		t.Run(provider, func(t *testing.T) {
			random, server := rand.New(rand.NewPCG(uint64(seed), 0)), testmodel.Start(t, "")
			o := app.Options{
				Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir()}, Continue: true,
				Model: provider + "/scripted", Thinking: "low", Models: app.ModelOptions{BaseURL: server.URL},
				Settings: map[string]any{"retry": map[string]any{"baseDelayMs": 1}},
			}
			for range 4 {
				s, err := app.Open(t.Context(), o)
				if err != nil {
					t.Fatal(err)
				}
				for range 1 + random.IntN(3) {
					if err := server.Add(randomReplies(random)); err != nil {
						t.Error(err)
					}
					if outcome, err := session.Do(t.Context(), s, session.Submission{Text: "Go on."}); err != nil ||
						outcome.Text != "Done." {
						t.Errorf("got %+v, %v", outcome, err)
					}
				}
				if err := s.Close(); err != nil {
					t.Fatal(err)
				}
			}
			before := ""
			for i, request := range server.Requests() {
				body := strings.ReplaceAll(string(request.Body), `,"cache_control":{"type":"ephemeral"}`, "")
				if !strings.HasPrefix(body, before) {
					t.Fatalf("request %d is\n%s\nand the one before was\n%s", i, body, before)
				}
				before = strings.TrimSuffix(body, "]}")
			}
		})
	}
}

func TestTheWaitBeforeARetryIsShownAndCanBeAborted(t *testing.T) {
	server := testmodel.Start(t, "error 429 slow down\nretry-after 4m")
	s, err := app.Open(t.Context(),
		app.Options{Dir: t.TempDir(), Env: append(server.Env(), "HOME="+t.TempDir()), Model: "anthropic/scripted"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	_, updates, err := s.Observe(t.Context(), session.Watch{})
	if err != nil {
		t.Fatal(err)
	}
	receipt, err := s.Submit(t.Context(), session.Submission{Text: "hello"})
	if err != nil {
		t.Fatal(err)
	}
	for update, err := range updates {
		if err != nil {
			t.Fatal(err)
		}
		if i := slices.IndexFunc(
			update.Events, func(e session.Event) bool { return e.Type == session.Retrying },
		); i >= 0 {
			if retry := update.Events[i].Retry; retry.DelayMillis != 240_000 ||
				!strings.Contains(retry.Error, "slow down") {
				t.Errorf("got %+v", retry)
			}
			break
		}
	}
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	if outcome, err := session.Wait(t.Context(), s, receipt); err != nil || outcome.Result != session.Aborted ||
		len(server.Requests()) != 1 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
