package app

import (
	"errors"
	"fmt"
	"strings"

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
	// Damage lists the stretches that were once durable and no longer verify.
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

// Verify checks the session that [Locate] finds. Damage is part of the result;
// an error means that the file could not be checked.
func Verify(o Options) (Verification, error) {
	s, path, err := locateFile(&o)
	if err != nil {
		return Verification{}, err
	}
	report, err := journal.Verify(s.options.Storage, path)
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

func locateFile(o *Options) (*shelf, string, error) {
	s, err := newShelf(o)
	if err != nil {
		return nil, "", err
	}
	path, err := s.locate()
	return s, path, err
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

// Repair copies all that still verifies in the session that [Locate] finds into
// a new session of the working directory, with a note wherever commits are
// lost. The old file is left as it is.
func Repair(o Options) (Repaired, error) {
	s, path, err := locateFile(&o)
	if err != nil {
		return Repaired{}, err
	}
	target := s.target(newID())
	count, err := store.Repair(target.FS, path, func(old kernel.Header) store.Target {
		target.Header.ForkOf = old.ID
		return target
	})
	if err != nil {
		return Repaired{}, fmt.Errorf("repairing %s: %w", path, err)
	}
	return Repaired{From: path, ID: target.Header.ID, Path: target.Path, Kept: count.Kept, Lost: count.Lost}, nil
}

// Replayed is the result of a [Replay].
type Replayed = store.Replayed

// Divergence is where a replay parted from its file.
type Divergence = store.Divergence

// Replay folds the recorded inputs of the session that [Locate] finds through
// the agent again, with no model, plugin or effect, and stops at the first
// record that differs from the file's. If onRequest is not nil, it gets each
// rebuilt request with the number of its commit; of the model, only Provider
// and ID are set.
func Replay(o Options, onRequest func(seq uint64, request *llm.Request) error) (Replayed, error) {
	return withLog(o, func(log store.Log) (Replayed, error) {
		return log.Replay(func(seq uint64, r agent.Request) error {
			if onRequest == nil {
				return nil
			}
			provider, id, _ := strings.Cut(r.Model, "/")
			return onRequest(seq, &llm.Request{
				Model: llm.Model{Provider: provider, ID: id}, System: r.Loadout.System, Tools: r.Loadout.Tools, Messages: r.Messages, Thinking: r.Thinking,
				Prefix: r.Prefix,
			})
		})
	})
}

func withLog[T any](o Options, use func(store.Log) (T, error)) (result T, err error) {
	s, path, err := locateFile(&o)
	if err != nil {
		return result, err
	}
	log, err := store.Open(s.options.Storage, path)
	if err == nil {
		defer log.Close()
		result, err = use(log)
	}
	if damage, ok := errors.AsType[*journal.DamageError](err); ok {
		return result, store.Explain(path, damage)
	} else if err != nil {
		return result, fmt.Errorf("reading %s: %w", path, err)
	}
	return result, nil
}
