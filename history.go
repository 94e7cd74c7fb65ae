package smith

import (
	"fmt"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
)

// Verification is the result of checking every byte of a session file.
type Verification struct {
	Path    string `json:"path"`
	Size    int64  `json:"size"`
	Commits uint64 `json:"commits"`
	// Damage lists the ranges that were once durable and no longer verify.
	Damage []ByteRange `json:"damage,omitempty"`
	// Torn is an unfinished write at the end, which the next writer sets aside.
	Torn *ByteRange `json:"torn,omitempty"`
}

// ByteRange is a range of a file's bytes.
type ByteRange struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// Sound reports whether every byte verified.
func (v Verification) Sound() bool { return len(v.Damage) == 0 && v.Torn == nil }

// Verify checks the session that o.Session or o.SessionID names, or else the
// latest. Damage is part of the result; an error means that the file could not be checked.
func Verify(o Options) (Verification, error) {
	e, path, err := app.LoadSession(o)
	if err != nil {
		return Verification{}, err
	}
	report, err := journal.Verify(e.Options.Storage, path)
	if err != nil {
		return Verification{}, fmt.Errorf("checking %s: %w", path, err)
	}
	v := Verification{Path: path, Size: report.Size, Commits: report.Frames}
	for _, damage := range report.Damage {
		v.Damage = append(v.Damage, ByteRange{damage.Offset, damage.Length})
	}
	if report.TornBytes > 0 {
		v.Torn = &ByteRange{report.TornOffset, report.TornBytes}
	}
	return v, nil
}

// Repaired describes the new session that [Repair] made.
type Repaired struct {
	From string `json:"from"`
	ID   string `json:"id"`
	Path string `json:"path"`
	// Kept and Lost count commits.
	Kept uint64 `json:"kept"`
	Lost uint64 `json:"lost"`
}

// Repair copies all that still verifies in a session, chosen as by [Verify], into
// a new session of the working directory, with a note wherever commits are
// lost. The old file is left as it is.
func Repair(o Options) (Repaired, error) {
	e, path, err := app.LoadSession(o)
	if err != nil {
		return Repaired{}, err
	}
	target := e.NewTarget()
	count, err := store.Repair(target.FS, path, func(old kernel.Header) store.Target {
		target.Header.ForkOf = old.ID
		return target
	})
	if err != nil {
		return Repaired{}, fmt.Errorf("repairing %s: %w", path, err)
	}
	e.MarkLatest(target.Path)
	return Repaired{From: path, ID: target.Header.ID, Path: target.Path, Kept: count.Kept, Lost: count.Lost}, nil
}

// Replayed counts what [Replay] reproduced.
type Replayed struct {
	Commits  uint64 `json:"commits"`
	Records  int    `json:"records"`
	Requests int    `json:"requests"`
	// Divergence is nil if every commit came out as recorded.
	Divergence *Divergence `json:"divergence,omitempty"`
}

// Divergence is the first commit that [Replay] did not reproduce.
type Divergence struct {
	Seq uint64 `json:"seq"`
	// Input names the commit's input.
	Input string `json:"input"`
	// Recorded and Replayed are the first records that differ, as JSON.
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

// Replay runs the recorded inputs of a session, chosen as by [Verify], through
// the agent again, with no model, plugin or effect, and stops at the first
// record that differs from the file's. If onRequest is not nil, it gets each
// rebuilt request with the number of its commit; of the model, only Provider
// and ID are set.
func Replay(o Options, onRequest func(seq uint64, request *llm.Request) error) (Replayed, error) {
	e, path, err := app.LoadSession(o)
	if err != nil {
		return Replayed{}, err
	}
	var r store.Replayed
	err = e.ReadLog(path, func(log store.Log) (err error) {
		r, err = log.Replay(func(seq uint64, request agent.Request) error {
			if onRequest == nil {
				return nil
			}
			return onRequest(seq, rebuild(request))
		})
		return err
	})
	return Replayed{r.Commits, r.Records, r.Requests, (*Divergence)(r.Divergence)}, err
}

func rebuild(r agent.Request) *llm.Request {
	provider, id, _ := strings.Cut(r.Model, "/")
	return &llm.Request{
		Model: llm.Model{Provider: provider, ID: id}, System: r.RoundConfig.System, Tools: r.RoundConfig.Tools,
		Messages: r.Messages, Thinking: r.Thinking, Prefix: r.Prefix,
	}
}
