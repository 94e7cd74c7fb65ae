package extension_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestNameModelAndThinking(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").open()
	r.expect("/name", "has no name")
	r.expect("/name  my work ", "now named my work.")
	r.expect("/thinking hihg", "failed: ", `did you mean "high"`)
	r.expect("/thinking LOW", "now low")
	r.expect("/model a/qwen3:8b", "now a/qwen3:8b.")
	r.expect("/model a/big:high", "now a/big, thinking high.")
	r.reopen()
	r.expect("hi")
	r.expect("/thinking", "Thinking is high")
	r.expect("/session", "my work", r.snapshot().Info.Path, "a/big", "high", "Entries   2", "Context", "Cost")
}

func TestTreeLabelsAndForks(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok\ntimes 0").open()
	r.expect("/tree", "no entries yet")
	r.expect("/label x", "failed: the session has no entry")
	r.expect("one")
	r.expect("/label safe point", "Labelled")
	r.expect("two")
	second := r.entries()[2].ID.String()
	r.expect("/tree 9999", "failed: ")
	r.expect("/tree nowhere", "failed: no entry has the id or label")
	r.expect("/tree safe point summarize keep it short", "Moved")
	contains(t, r.request(), "keep it short")
	r.expect("three")
	contains(t, r.request(), "user: one", "scripted summary", "user: three", "!user: two")
	r.expect("/tree", "user: one", "[safe point] assistant", "├─ "+second+" user: two", "└─ ", "branch_summary", "user: three", "* ")
	r.expect("/label", "[safe point]")
	r.expect("/tree before "+r.entries()[1].ID.String(), "failed: ", "is not a prompt")
	leaf := r.snapshot().Leaf.String()
	r.expect("/tree before "+second, "Moved to just before "+second)
	if entries := r.entries(); len(entries) != 2 {
		t.Errorf("before the second prompt the branch has %d entries", len(entries))
	}
	r.expect("/tree "+leaf, "Moved to "+leaf)
	r.expect("/fork", "one", "two", "three")

	r.expect("/fork "+second, "Forked before "+second)
	if to := r.follow(); to.EditorText != "two" || len(r.entries()) != 2 {
		t.Errorf("the fork has %d entries, and the draft %q", len(r.entries()), to.EditorText)
	}
	r.expect("/clone")
	if r.follow(); len(r.entries()) != 2 {
		t.Errorf("the clone has %d entries", len(r.entries()))
	}
	clone := r.snapshot().Info.ID
	r.expect("/resume "+clone[:6], "That is this session")
	r.expect("/new next")
	if r.follow(); len(r.entries()) != 1 || !r.entries()[0].Hidden || r.snapshot().Info.Name != "next" {
		t.Errorf("the new session is %+v", r.snapshot().Info)
	}
	r.expect("/resume "+clone[:8], "Resumed session "+clone)
}

func TestSessionWithNoFileCannotBeForked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.options.NoSession = true
	r.open().expect("/clone", "failed: ", "without --no-session")
	if r.expect("/new"); r.follow().Path != "" {
		t.Error("the new session has a file")
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").open()
	r.write(filepath.Join(r.options.Dir, "a.md"), "```go\nx\n```\n")
	r.call(`read {"path":"a.md"}`)
	r.expect("/export", "# go", "## User", "Calls read:", "### Result of read", "````\n```go\nx\n```\n````", "done")
	r.expect("/export a.md", "failed: a.md exists already")
	r.expect("/export out.pdf", `failed: there is no format "pdf"; give one of md, html, jsonl, json`)
	r.expect(`/export "my out.JSON"`, "Exported to ")
	text, err := os.ReadFile(filepath.Join(r.options.Dir, "my out.JSON"))
	r.must(err)
	var exported struct{ Entries []any }
	if r.must(json.Unmarshal(text, &exported)); len(exported.Entries) != 4 {
		t.Errorf("exported %s", text)
	}
}

func TestPlanModeBeginsOnlyOnceTheJobsHaveEnded(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").open()
	contains(t, r.call(`bash {"command":"sleep 600","background":true}`), "Started job")
	r.expect("/plan", "failed: plan mode is not on", "(sleep 600)", "/jobs stop")
	r.expect("/jobs", "(running)")
	r.attend("yes")
	r.expect("/plan", "Plan mode is on")
	r.expect("/jobs", "(stopped)")
}
