package extension_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestNameModelAndThinking(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").open()
	r.Expect("/name", "has no name")
	r.Expect("/name  my work ", "now named my work.")
	r.Expect("/thinking hihg", "failed: ", `did you mean "high"`)
	r.Expect("/thinking LOW", "now low")
	r.Expect("/model a/qwen3:8b", "now a/qwen3:8b.")
	r.Expect("/model a/big:high", "now a/big, thinking high.")
	r.Reopen()
	r.Expect("hi")
	r.Expect("/thinking", "Thinking is high")
	r.Expect("/session", "my work", r.Snapshot().Info.Path, "a/big", "high", "Entries   2", "Context", "Cost")
}

func TestTreeLabelsAndForks(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok\ntimes 0").open()
	r.Expect("/tree", "no entries yet")
	r.Expect("/label x", "failed: the session has no entry")
	r.Expect("one")
	r.Expect("/label safe point", "Labelled")
	r.Expect("two")
	second := r.Entries()[2].ID.String()
	r.Expect("/tree 9999", "failed: ")
	r.Expect("/tree nowhere", "failed: no entry has the id or label")
	r.Expect("/tree safe point summarize keep it short", "Moved")
	check.InOrder(t, r.LastRequest().String(), "keep it short")
	r.Expect("three")
	check.InOrder(t, r.LastRequest().String(), "user: one", "scripted summary", "user: three", "!user: two")
	r.Expect("/tree",
		"user: one", "[safe point] assistant", "├─ "+second+" user: two", "└─ ", "branch_summary", "user: three", "* ")
	r.Expect("/label", "[safe point]")
	r.Expect("/tree before "+r.Entries()[1].ID.String(), "failed: ", "is not a prompt")
	leaf := r.Snapshot().Leaf.String()
	r.Expect("/tree before "+second, "Moved to just before "+second)
	if entries := r.Entries(); len(entries) != 2 {
		t.Errorf("before the second prompt the branch has %d entries", len(entries))
	}
	r.Expect("/tree "+leaf, "Moved to "+leaf)
	r.Expect("/fork", "one", "two", "three")

	r.Expect("/fork "+second, "Forked before "+second)
	if to := r.Follow(); to.EditorText != "two" || len(r.Entries()) != 2 {
		t.Errorf("the fork has %d entries, and the draft %q", len(r.Entries()), to.EditorText)
	}
	r.Expect("/clone")
	if r.Follow(); len(r.Entries()) != 2 {
		t.Errorf("the clone has %d entries", len(r.Entries()))
	}
	clone := r.Snapshot().Info.ID
	r.Expect("/resume "+clone[:6], "That is this session")
	r.Expect("/new next")
	if r.Follow(); len(r.Entries()) != 1 || !r.Entries()[0].Hidden || r.Snapshot().Info.Name != "next" {
		t.Errorf("the new session is %+v", r.Snapshot().Info)
	}
	r.Expect("/resume "+clone[:8], "Resumed session "+clone)
}

func TestSessionWithNoFileCannotBeForked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.Options.NoSession = true
	r.open().Expect("/clone", "failed: ", "without --no-session")
	if r.Expect("/new"); r.Follow().Path != "" {
		t.Error("the new session has a file")
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").open()
	r.Write("a.md", "```go\nx\n```\n")
	r.call(`read {"path":"a.md"}`)
	r.Expect("/export", "# go", "## User", "Calls read:", "### Result of read", "````\n```go\nx\n```\n````", "done")
	r.Expect("/export a.md", "failed: a.md exists already")
	r.Expect("/export out.pdf", `failed: there is no format "pdf"; give one of md, html, jsonl, json, atif`)
	r.Expect(`/export "my out.JSON"`, "Exported to ")
	text, err := os.ReadFile(filepath.Join(r.Options.Dir, "my out.JSON"))
	check.NoError(r, err)
	var exported struct{ Entries []any }
	if check.NoError(r, json.Unmarshal(text, &exported)); len(exported.Entries) != 4 {
		t.Errorf("exported %s", text)
	}
}

func TestPlanModeBeginsOnlyOnceTheJobsHaveEnded(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").open()
	check.InOrder(t, r.call(`bash {"command":"sleep 600","background":true}`), "Started job")
	r.Expect("/plan", "failed: plan mode is not on", "(sleep 600)", "/jobs stop")
	r.Expect("/jobs", "(running)")
	r.attend("yes")
	r.Expect("/plan", "Plan mode is on")
	r.Expect("/jobs", "(stopped)")
}
