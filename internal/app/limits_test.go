package app_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// answering has a function answer the rig's requests, and counts them. It gets each one's number.
func (r *rig) answering(answer func(n int, req *llm.Request) (*llm.Message, error)) *atomic.Int32 {
	var requests atomic.Int32
	r.Options.Models.Provider = providerFunc(func(_ context.Context, req *llm.Request) (*llm.Message, error) {
		return answer(int(requests.Add(1)), req)
	})
	return &requests
}

// calling returns reply number n, which makes calls written as "name {arguments}".
func calling(n int, calls ...string) *llm.Message {
	reply := &llm.Message{Usage: &llm.Usage{Cost: 1}}
	for i, call := range calls {
		name, args, _ := strings.Cut(call, " ")
		reply.Content = append(reply.Content,
			llm.Block{Type: llm.ToolCall, ID: fmt.Sprint("c", n, "-", i), Name: name, Text: args})
	}
	return reply
}

func saying(text string) *llm.Message {
	return &llm.Message{Content: []llm.Block{{Type: llm.Text, Text: text}}, Usage: &llm.Usage{Cost: 1}}
}

func sameTool(name string) plugin.Tool {
	return goTool(name, true, func(context.Context, plugin.Call) (string, error) { return "same", nil })
}

func TestMaxCostHoldsAcrossSubAgentsAtAnyDepth(t *testing.T) {
	for name, price := range map[string]llm.Price{"no price": {}, "too low a price": {Input: 0.01},
		"a high price": {Output: 100}} {
		for _, limit := range []float64{1.5, 20.5} {
			r := newRig(t, "", sameTool("work"))
			r.Options.MaxCost, r.Options.Models.Model.Price = limit, price
			requests := r.answering(func(n int, _ *llm.Request) (*llm.Message, error) {
				for range 100 { // let the others start, if they may
					runtime.Gosched()
				}
				switch n {
				case 1:
					return calling(
						n,
						strings.Split(strings.Repeat("\n"+`agent {"prompt":"work"}`, 12), "\n")[1:]...), nil
				case 2, 3:
					return calling(n, `agent {"prompt":"deeper"}`), nil
				}
				return calling(n, fmt.Sprintf(`work {"n":%d}`, n)), nil
			})
			s := r.OpenLatest()
			check.Equal(t, s.Do("go").Limit, session.CostLimit, name+": limit")
			check.Equal(t, float64(requests.Load()), limit+0.5, name+": requests at $1 each")
			check.Equal(t, s.Snapshot().Usage.Cost, limit+0.5, name+": the parent's cost")
		}
	}
}

func TestSubAgentsOverlapWhileTheBudgetHasRoom(t *testing.T) {
	r, second := newRig(t, ""), make(chan struct{})
	r.Options.MaxCost, r.Options.Models.Model.Price = 100, llm.Price{Output: 1}
	r.answering(func(n int, _ *llm.Request) (*llm.Message, error) {
		switch n {
		case 1:
			return calling(n, `agent {"prompt":"a"}`, `agent {"prompt":"b"}`, `agent {"prompt":"c"}`), nil
		case 3:
			<-second
		case 4:
			close(second)
		}
		return saying("done"), nil
	})
	check.Equal(t, r.OpenLatest().Ask("go").Text, "done", "answer")
}

func TestMaxCostIsForEachPromptUnlessItIsShared(t *testing.T) {
	r := newRig(t, "")
	r.Options.MaxCost = 1.5
	requests := r.answering(func(int, *llm.Request) (*llm.Message, error) { return saying("ok"), nil })
	s := r.OpenLatest()
	for _, prompt := range []string{"one", "two", "three", "/compact"} {
		s.Ask(prompt)
	}
	s.MustClose()

	r.Options.ShareMaxCost()
	requests.Store(0)
	s = r.OpenLatest()
	s.Ask("four")
	s.MustClose()
	s = r.OpenLatest()
	s.Ask("/compact")
	check.Equal(t, s.Do("five").Limit, session.CostLimit, "limit")
	check.Contains(t, s.Do("/compact").Error, "--max-cost")
	check.Equal(t, requests.Load(), 2, "requests")
	r.CheckReplay()
}

func TestFallbackModelsTakeOverInOrderForOnePrompt(t *testing.T) {
	r := newRig(t, "", sameTool("work"))
	r.Options.Model, r.Options.Settings["fallbackModels"] = "p/main", []string{"p/main", "p/poor", "p/spare"}
	var asked []string
	r.answering(func(n int, req *llm.Request) (*llm.Message, error) {
		asked = append(asked, req.Model.ID)
		switch {
		case req.Model.ID == "poor":
			return nil, &llm.Error{Fault: llm.FaultQuota, Message: "no credit"}
		case n <= 4:
			return nil, &llm.Error{Fault: llm.FaultOverloaded, Message: "busy"}
		case n == 6:
			return calling(n, "work {}"), nil
		case n == 8:
			return nil, &llm.Error{Fault: llm.FaultAuth, Message: "bad key"}
		case n == 9:
			return nil, &llm.Error{Fault: llm.FaultRateLimit, Message: "later", RetryAfter: time.Hour}
		}
		return saying(req.Model.ID), nil
	})
	s := r.OpenLatest()
	check.Equal(t, s.Ask("go").Text, "spare", "answer")
	check.Equal(t, s.Do("again").Error, "bad key", "a failure that is the user's to fix")
	s.Ask("/compact")
	check.Equal(t, strings.Join(asked, " "), "main main main main poor spare spare main main poor spare", "models")
	r.CheckReplay()
}

func TestRateLimitsDoNotUseUpTheRetries(t *testing.T) {
	for _, test := range []struct {
		after time.Duration
		tries int
	}{{0, limits.RateLimitRetries + 1}, {time.Millisecond, limits.RateLimitWaits + 1}} {
		r := newRig(t, "")
		r.Options.NoSession, r.Options.Settings["retry"] = true, map[string]any{"baseDelayMs": 0}
		r.answering(func(n int, _ *llm.Request) (*llm.Message, error) {
			if n == 5 {
				return nil, &llm.Error{Fault: llm.FaultOverloaded, Message: "busy"}
			}
			return nil, &llm.Error{Fault: llm.FaultRateLimit, Message: "slow down", RetryAfter: test.after}
		})
		check.Equal(t, r.OpenLatest().Do("go").Error, fmt.Sprintf("slow down (tried %d times)", test.tries+1), "error")
	}
}

func TestAPausedTurnContinues(t *testing.T) {
	r := newRig(t, "")
	r.answering(func(n int, _ *llm.Request) (*llm.Message, error) {
		reply := saying(fmt.Sprint("part ", min(n, 3)))
		if n != 3 {
			reply.Stop = llm.StopPause
		}
		return reply, nil
	})
	s := r.OpenLatest()
	check.Equal(t, s.Ask("go").Text, "part 3", "answer")
	check.Contains(t, s.Do("for ever").Error, "stopped a loop", "paused")
	r.CheckReplay()
}

func TestLoopsAreStoppedAndHonestRepetitionIsNot(t *testing.T) {
	const rounds = 40
	for name, test := range map[string]struct {
		call func(n int) string
		// stopsAt is the last request, or 0 for a run that is no loop.
		stopsAt int32
	}{
		"one call":          {func(int) string { return "same {}" }, 8},
		"a failing call":    {func(int) string { return "missing {}" }, 8},
		"a cycle":           {func(n int) string { return []string{"same {}", "missing {}", `same {"b":1}`}[n%3] }, 22},
		"an edit and back":  {func(n int) string { return fmt.Sprintf(`write {"path":"f","content":"%d"}`, n%2) }, 16},
		"a changing result": {func(int) string { return "bulk {}" }, 0},
		"tests after edits": {func(n int) string {
			return []string{"same {}", fmt.Sprintf(`write {"path":"f","content":"%d"}`, n)}[n%2]
		}, 0},
		"rereading files":  {func(n int) string { return fmt.Sprintf(`same {"file":%d}`, n%15) }, 0},
		"sleeping between": {func(n int) string { return []string{"same {}", `same {"command":"sleep 30"}`}[n%2] }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r, warnings := newRig(t, "", sameTool("same"), bulk(8)), 0
			var seconds atomic.Int64
			r.Options.Clock = func() time.Time { return time.Unix(seconds.Add(1), 0) }
			requests := r.answering(func(n int, req *llm.Request) (*llm.Message, error) {
				if strings.Contains(req.Messages[len(req.Messages)-1].Text(), "You are in a loop") {
					warnings++
				}
				if n > rounds {
					return saying("done"), nil
				}
				return calling(n, test.call(n)), nil
			})
			outcome := r.OpenLatest().Do("go")
			if r.CheckReplay(); test.stopsAt == 0 {
				check.Equal(t, fmt.Sprint(outcome.Text, warnings), "done0", "answer and warnings")
				return
			}
			check.Contains(t, outcome.Error, "stopped a loop")
			check.Equal(t, warnings, 1, "warnings")
			check.Equal(t, requests.Load(), test.stopsAt, "requests")
		})
	}
}
