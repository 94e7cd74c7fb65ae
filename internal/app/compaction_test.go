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
	for _, request := range r.model.Requests() {
		if len(request.Tools) == 0 {
			requests = append(requests, request)
		}
	}
	return requests
}

func TestALongTaskCompactsAndKeepsItsRulesAndTask(t *testing.T) {
	r := newRig(t, "call read {\"path\":\"sub/file\"}\n---\ntimes 40\ncall bulk {}\n---\nsay finished\n---\nsay still here", bulk(4000))
	r.options.Models.Model.ContextWindow = 16000
	for path, text := range map[string]string{"AGENTS.md": "Top rule.", "sub/AGENTS.md": "Sub rule.", "sub/file": "text"} {
		path = filepath.Join(r.options.Dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := r.open()
	equal(t, "answer", s.ask("the one task").Text, "finished")
	if count := len(summaries(r)); count < 2 || count > 8 {
		t.Errorf("%d compactions", count)
	}
	before := r.lastRequest()
	s.close()

	r.open().ask("and now?")
	requests := r.model.Requests()
	contains(t, requests[len(requests)-1], "Top rule.", "Sub rule.", "user: the one task", testmodel.Summary)
	equal(t, "the prefix is the same after a restart", strings.HasPrefix(r.lastRequest(), before), true)
	r.replays()
}

func TestAReserveForALargerModelDoesNotCompactEveryRound(t *testing.T) {
	r := newRig(t, "times 3\ncall bulk {}\n---\nsay finished", bulk(80))
	r.options.Models.Model.ContextWindow = 16000
	r.options.Settings["compaction"] = map[string]any{"reserveTokens": 16384}
	equal(t, "answer", r.open().ask("go").Text, "finished")
	equal(t, "compactions", len(summaries(r)), 0)
}

func TestOverflowCompactsAndTrimsTheSummarysInputUntilItFits(t *testing.T) {
	r := newRig(t, "times 9\ncall bulk {}\n---\noverflow\n---\nsummary\ntimes 2\noverflow\n---\nsay finished", bulk(4000))
	equal(t, "answer", r.open().ask("go").Text, "finished")
	tries := summaries(r)
	if len(tries) != 3 || len(tries[2].Last()) > len(tries[0].Last())/3 || strings.ToValidUTF8(tries[2].Last(), "") != tries[2].Last() {
		t.Errorf("%d tries, the last with:\n%s", len(tries), tries[len(tries)-1].Last())
	}
	r.replays()
}

func TestAFailedCompactionKeepsTheHistory(t *testing.T) {
	r := newRig(t, "say A\n---\nsummary\nerror 400 not today\n---\nsay B\n---\nsay C")
	s := r.open()
	contains(t, s.wait(s.submit(session.Submission{Text: "/compact"})).Error, "nothing to compact")
	s.ask("one")
	contains(t, s.wait(s.submit(session.Submission{Text: "/compact"})).Error, "not today")
	s.ask("two")
	equal(t, "request", r.lastRequest(), "user: one\nassistant: A\nuser: two")

	contains(t, s.ask("/compact the names").Text, "Compacted")
	contains(t, r.lastRequest(), "The user adds: the names")
	s.ask("three")
	if request := r.lastRequest(); !strings.Contains(request, testmodel.Summary) || strings.Contains(request, "user: one") {
		t.Errorf("after /compact:\n%s", request)
	}
}

func TestUsageFromBeforeACompactionDoesNotStartAnother(t *testing.T) {
	r := newRig(t, "times 6\ncall bulk {}\n---\nusage 127000 10\ncall bulk {}\n---\ntimes 3\ncall bulk {}\n---\nsay finished", bulk(400))
	r.options.Models.Model.ContextWindow = 128000
	r.open().ask("go")
	equal(t, "compactions", len(summaries(r)), 1)
}

func TestAPromptThatOverflowsByItselfCostsNoHistory(t *testing.T) {
	r := newRig(t, "say A\n---\noverflow\n---\nsummary\nsay "+strings.Repeat("A fact. ", 40)+"\n---\nsay B")
	r.options.Models.Model.ContextWindow = 16000
	s := r.open()
	s.ask("one")
	contains(t, s.wait(s.submit(session.Submission{Text: strings.Repeat("word ", 20000)})).Error, "the prompt alone", "shorter")
	equal(t, "compactions", len(summaries(r)), 0)
	equal(t, "the next answer", s.ask("two").Text, "B")
	if request := r.lastRequest(); len(request) > 1000 {
		t.Errorf("the next request has %d bytes", len(request))
	}
	r.replays()
}

func TestACutOffSummaryIsKeptOnlyWhenASmallWindowFills(t *testing.T) {
	for window, kept := range map[int]bool{8000: true, 128000: false} {
		script := fmt.Sprintf("say A\n---\nusage %d 10\nsay B\n---\nsummary\ntimes 0\nlength\nsay Half a summary\n---\nsay C", window*15/16)
		r := newRig(t, script)
		r.options.Models.Model.ContextWindow = window
		s := r.open()
		s.ask("one")
		s.ask("two")
		contains(t, s.wait(s.submit(session.Submission{Text: "/compact"})).Error, "cut off")
		equal(t, "answer", s.ask("three").Text, "C")
		equal(t, fmt.Sprint("kept in ", window), strings.Contains(r.lastRequest(), "Half a summary"), kept)
	}
}

func TestAUselessSummaryDoesNotLoseTheFacts(t *testing.T) {
	r := newRig(t, "times 3\ncall bulk {}\n---\nsay The bug is in cart.go.\n---\ntimes 3\ncall bulk {}\n---\nsay B\n---\n"+
		"summary\ntimes 0\nsay Noted.\n---\ntimes 3\ncall bulk {}\n---\nsay C\n---\nsay D", bulk(4000))
	s := r.open()
	for _, prompt := range []string{"never touch vendor", "two", "/compact", "three", "/compact", "four"} {
		s.ask(prompt)
	}
	contains(t, r.lastRequest(), "never touch vendor", "The bug is in cart.go.")
	equal(t, "excerpts", strings.Count(r.lastRequest(), "What was done"), 1)
}

func TestTheSummaryIsAskedFromTheCache(t *testing.T) {
	notes := strings.Repeat("A fact. ", 40)
	for reply, transcripts := range map[string]int{"say " + notes: 0, "call bulk {}": 1, "say Noted.": 1} {
		r := newRig(t, "times 6\ncall bulk {}\n---\nusage 60000 10 59000\ncall bulk {}\n---\n"+
			"when hand-over notes\n"+reply+"\n---\nsay finished", bulk(400))
		r.options.Models.Model.ContextWindow = 64000
		equal(t, "answer", r.open().ask("go").Text, "finished")
		last, asked := r.model.Requests()[6], r.model.Requests()[7]
		if n := len(last.Messages); len(asked.Messages) != n+1 || !reflect.DeepEqual(asked.Messages[:n], last.Messages) ||
			asked.System != last.System || !reflect.DeepEqual(asked.Tools, last.Tools) {
			t.Errorf("the summary's request does not extend the last one:\n%s", asked.Last())
		}
		equal(t, "requests with a transcript", len(summaries(r)), transcripts)
		equal(t, "the notes are used", strings.Contains(r.lastRequest(), "A fact."), transcripts == 0)
		r.replays()
	}
}

func TestACacheOfAnotherBranchIsNotSummarised(t *testing.T) {
	r := newRig(t, "say A\n---\nsay B\n---\nusage 100 10 90\nsay C")
	s := r.open()
	for _, prompt := range []string{"one", "two", "withdrawn", "/undo", "/compact"} {
		s.ask(prompt)
	}
	if request := r.lastRequest(); len(summaries(r)) != 1 || strings.Contains(request, "withdrawn") {
		t.Errorf("the summary was asked with:\n%s", request)
	}
}

func TestALongSummaryThatNamesNoFileGetsExcerpts(t *testing.T) {
	for words, excerpts := range map[string]bool{"I cannot help. ": true, "Lies cart.go. ": false} {
		r := newRig(t, "call read {\"path\":\"src/cart.go\"}\n---\ntimes 3\nsay A\n---\nsummary\nsay "+strings.Repeat(words, 30))
		s := r.open()
		for _, prompt := range []string{"one", "two", "/compact", "three"} {
			s.ask(prompt)
		}
		equal(t, "excerpts after "+words, strings.Contains(r.lastRequest(), "src/cart.go"), excerpts)
	}
}
