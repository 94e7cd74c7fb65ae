package app_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func bulk(bytes int) plugin.Tool {
	var calls atomic.Int32 // results that never changed would be a loop
	return goTool("bulk", true, func(context.Context, plugin.Call) (string, error) {
		return fmt.Sprint(strings.Repeat("é data ", bytes/8), calls.Add(1)), nil
	})
}

func summaries(r *rig) (requests []*testmodel.Request) {
	for _, request := range r.Model.Requests() {
		if len(request.Tools) == 0 {
			requests = append(requests, request)
		}
	}
	return requests
}

func TestALongTaskCompactsAndKeepsItsRulesAndTask(t *testing.T) {
	r := newRig(t,
		"call read {\"path\":\"sub/file\"}\n---\ntimes 40\ncall bulk {}\n---\nsay finished\n---\nsay still here",
		bulk(4000))
	r.Options.Models.Model.ContextWindow = 16000
	for path, text := range map[string]string{"AGENTS.md": "Top rule.", "sub/AGENTS.md": "Sub rule.",
		"sub/file": "text"} {
		path = filepath.Join(r.Options.Dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := r.OpenLatest()
	check.Equal(t, s.Ask("the one task").Text, "finished", "answer")
	if count := len(summaries(r)); count < 2 || count > 8 {
		t.Errorf("%d compactions", count)
	}
	before := r.LastMessages()
	s.MustClose()

	r.OpenLatest().Ask("and now?")
	requests := r.Model.Requests()
	check.Contains(t, requests[len(requests)-1], "Top rule.", "Sub rule.", "user: the one task", testmodel.Summary)
	check.Equal(t, strings.HasPrefix(r.LastMessages(), before), true, "the prefix is the same after a restart")
	r.CheckReplay()
}

func TestAReserveForALargerModelDoesNotCompactEveryRound(t *testing.T) {
	r := newRig(t, "times 3\ncall bulk {}\n---\nsay finished", bulk(80))
	r.Options.Models.Model.ContextWindow = 16000
	r.Options.Settings["compaction"] = map[string]any{"reserveTokens": 16384}
	check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
	check.Equal(t, len(summaries(r)), 0, "compactions")
}

func TestOverflowCompactsAndTrimsTheSummarysInputUntilItFits(t *testing.T) {
	r := newRig(t, "times 9\ncall bulk {}\n---\noverflow\n---\nsummary\ntimes 2\noverflow\n---\nsay finished",
		bulk(4000))
	check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
	tries := summaries(r)
	if len(tries) != 3 || len(tries[2].Last()) > len(tries[0].Last())/3 ||
		strings.ToValidUTF8(tries[2].Last(), "") != tries[2].Last() {
		t.Errorf("%d tries, the last with:\n%s", len(tries), tries[len(tries)-1].Last())
	}
	r.CheckReplay()
}

func TestAFailedCompactionKeepsTheHistory(t *testing.T) {
	r := newRig(t, "say A\n---\nsummary\nerror 400 not today\n---\nsay B\n---\nsay C")
	s := r.OpenLatest()
	check.Contains(t, s.Wait(s.Send(session.Submission{Text: "/compact"})).Error, "nothing to compact")
	s.Ask("one")
	check.Contains(t, s.Wait(s.Send(session.Submission{Text: "/compact"})).Error, "not today")
	s.Ask("two")
	check.Equal(t, r.LastMessages(), "user: one\nassistant: A\nuser: two", "request")

	check.Contains(t, s.Ask("/compact the names").Text, "Compacted")
	check.Contains(t, r.LastMessages(), "The user adds: the names")
	s.Ask("three")
	if request := r.LastMessages(); !strings.Contains(request, testmodel.Summary) ||
		strings.Contains(request, "user: one") {
		t.Errorf("after /compact:\n%s", request)
	}
}

func TestUsageFromBeforeACompactionDoesNotStartAnother(t *testing.T) {
	r := newRig(t,
		"times 6\ncall bulk {}\n---\nusage 127000 10\ncall bulk {}\n---\ntimes 3\ncall bulk {}\n---\nsay finished",
		bulk(400))
	r.Options.Models.Model.ContextWindow = 128000
	r.OpenLatest().Ask("go")
	check.Equal(t, len(summaries(r)), 1, "compactions")
}

func TestAPromptThatOverflowsByItselfCostsNoHistory(t *testing.T) {
	r := newRig(t, "say A\n---\noverflow\n---\nsummary\nsay "+strings.Repeat("A fact. ", 40)+"\n---\nsay B")
	r.Options.Models.Model.ContextWindow = 16000
	s := r.OpenLatest()
	s.Ask("one")
	check.Contains(t, s.Wait(s.Send(session.Submission{Text: strings.Repeat("word ", 20000)})).Error,
		"the prompt alone", "shorter")
	check.Equal(t, len(summaries(r)), 0, "compactions")
	check.Equal(t, s.Ask("two").Text, "B", "the next answer")
	if request := r.LastMessages(); len(request) > 1000 {
		t.Errorf("the next request has %d bytes", len(request))
	}
	r.CheckReplay()
}

func TestACutOffSummaryIsKeptOnlyWhenASmallWindowFills(t *testing.T) {
	for window, kept := range map[int]bool{8000: true, 128000: false} {
		script := fmt.Sprintf(
			"say A\n---\nusage %d 10\nsay B\n---\nsummary\ntimes 0\nlength\nsay Half a summary\n---\nsay C",
			window*15/16)
		r := newRig(t, script)
		r.Options.Models.Model.ContextWindow = window
		s := r.OpenLatest()
		s.Ask("one")
		s.Ask("two")
		check.Contains(t, s.Wait(s.Send(session.Submission{Text: "/compact"})).Error, "cut off")
		check.Equal(t, s.Ask("three").Text, "C", "answer")
		check.Equal(t, strings.Contains(r.LastMessages(), "Half a summary"), kept, fmt.Sprint("kept in ", window))
	}
}

func TestAUselessSummaryDoesNotLoseTheFacts(t *testing.T) {
	r := newRig(
		t,
		"times 3\ncall bulk {}\n---\nsay The bug is in cart.go.\n---\ntimes 3\ncall bulk {}\n---\nsay B\n---\n"+
			"summary\ntimes 0\nsay Noted.\n---\ntimes 3\ncall bulk {}\n---\nsay C\n---\nsay D",
		bulk(4000),
	)
	s := r.OpenLatest()
	for _, prompt := range []string{"never touch vendor", "two", "/compact", "three", "/compact", "four"} {
		s.Ask(prompt)
	}
	check.Contains(t, r.LastMessages(), "never touch vendor", "The bug is in cart.go.")
	check.Equal(t, strings.Count(r.LastMessages(), "What was done"), 1, "excerpts")
}

func TestTheSummaryIsAskedFromTheCache(t *testing.T) {
	notes := strings.Repeat("A fact. ", 40)
	for reply, transcripts := range map[string]int{"say " + notes: 0, "call bulk {}": 1, "say Noted.": 1} {
		r := newRig(t, "times 6\ncall bulk {}\n---\nusage 60000 10 59000\ncall bulk {}\n---\n"+
			"when hand-over notes\n"+reply+"\n---\nsay finished", bulk(400))
		r.Options.Models.Model.ContextWindow = 64000
		check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
		last, asked := r.Model.Requests()[6], r.Model.Requests()[7]
		if n := len(last.Messages); len(asked.Messages) != n+1 || !reflect.DeepEqual(asked.Messages[:n], last.Messages) ||
			asked.System != last.System ||
			!reflect.DeepEqual(asked.Tools, last.Tools) {
			t.Errorf("the summary's request does not extend the last one:\n%s", asked.Last())
		}
		check.Equal(t, len(summaries(r)), transcripts, "requests with a transcript")
		check.Equal(t, strings.Contains(r.LastMessages(), "A fact."), transcripts == 0, "the notes are used")
		r.CheckReplay()
	}
}

func TestACacheOfAnotherBranchIsNotSummarised(t *testing.T) {
	r := newRig(t, "say A\n---\nsay B\n---\nusage 100 10 90\nsay C")
	s := r.OpenLatest()
	for _, prompt := range []string{"one", "two", "withdrawn", "/undo", "/compact"} {
		s.Ask(prompt)
	}
	if request := r.LastMessages(); len(summaries(r)) != 1 || strings.Contains(request, "withdrawn") {
		t.Errorf("the summary was asked with:\n%s", request)
	}
}

func TestALongSummaryThatNamesNoFileGetsExcerpts(t *testing.T) {
	for words, excerpts := range map[string]bool{"I cannot help. ": true, "Lies cart.go. ": false} {
		r := newRig(t,
			"call read {\"path\":\"src/cart.go\"}\n---\ntimes 3\nsay A\n---\nsummary\nsay "+strings.Repeat(words, 30))
		s := r.OpenLatest()
		for _, prompt := range []string{"one", "two", "/compact", "three"} {
			s.Ask(prompt)
		}
		check.Equal(t, strings.Contains(r.LastMessages(), "src/cart.go"), excerpts, "excerpts after "+words)
	}
}
