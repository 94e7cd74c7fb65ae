package journal_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/testing/check"
)

// sample is a small file that was closed cleanly.
type sample struct {
	bytes  []byte
	frames []journal.Frame
	ends   []int // of each frame
}

func newSample(t testing.TB) sample {
	fs := journal.Memory()
	w := create(t, fs, path)
	var s sample
	for i, payload := range []string{"one", "", "three, which is longer", "four", "five"} {
		f, err := w.Append([]byte(payload), i == 2)
		check.NoError(t, err)
		s.frames, s.ends = append(s.frames, f), append(s.ends, len(content(t, fs, path)))
		if i%2 == 0 {
			_, err = w.Sync()
			check.NoError(t, err)
		}
	}
	check.NoError(t, w.Close())
	s.bytes = content(t, fs, path)
	return s
}

// outside returns the frames that have no byte in [from, to).
func (s sample) outside(from, to int) []journal.Frame {
	return slices.DeleteFunc(slices.Clone(s.frames),
		func(f journal.Frame) bool { return int(f.Offset) < to && from < s.ends[f.Seq-1] })
}

func TestACutAtEveryOffsetKeepsTheWholeFramesAndContinues(t *testing.T) {
	s := newSample(t)
	for cut := range len(s.bytes) + 1 {
		fs := holding(t, s.bytes[:cut])
		if cut < int(s.frames[0].Offset) {
			if _, _, err := journal.OpenWriter(fs, path); !errors.Is(err, journal.ErrEmpty) {
				t.Fatalf("cut %d: %v", cut, err)
			}
			continue
		}
		kept := s.outside(cut, len(s.bytes))
		expect(t, observe(t, fs, path).Frames(1), kept...)
		report, err := journal.Verify(fs, path)
		check.NoError(t, err)
		w, recovery, err := journal.OpenWriter(fs, path)
		check.NoError(t, err)
		if report.Damage != nil || report.TornBytes != recovery.TornBytes {
			t.Fatalf("cut %d: %+v against %+v", cut, report, recovery)
		}
		if recovery.TornBytes > 0 && !bytes.Equal(content(t, fs, recovery.TornPath), s.bytes[report.TornOffset:cut]) {
			t.Fatalf("cut %d: the torn bytes were not kept", cut)
		}
		inFrame := len(s.outside(cut, cut)) < len(s.frames)
		if inFrame && !recovery.EffectMayHaveRun || cut == len(s.bytes)-1 && recovery.EffectMayHaveRun {
			t.Fatalf("cut %d: %+v", cut, recovery)
		}
		kept = append(kept, commit(t, w, "after"))
		check.NoError(t, w.Close())
		expect(t, observe(t, fs, path).Frames(1), kept...)
		if report, err = journal.Verify(fs, path); err != nil || report.Damage != nil || report.TornBytes > 0 {
			t.Fatalf("cut %d, after recovery: %+v, %v", cut, report, err)
		}
	}
}

func TestAFlippedByteAtEveryOffsetIsFoundAndCostsAtMostItsFrame(t *testing.T) {
	s := newSample(t)
	lastMark := s.ends[len(s.ends)-1]
	for at := range s.bytes {
		for _, flip := range []byte{0x01, 0x0B, 0x80, 0xFF} { // 0x0B turns a frame's kind into a mark's
			t.Run(fmt.Sprintf("%d^%#x", at, flip), func(t *testing.T) {
				harmed := slices.Clone(s.bytes)
				harmed[at] ^= flip
				fs := holding(t, harmed)
				meta, frames, err := journal.Salvage(fs, path)
				if err != nil || string(meta) != "meta" {
					t.Fatalf("Salvage: %q, %v", meta, err)
				}
				expect(t, frames, s.outside(at, at+1)...)

				report, err := journal.Verify(fs, path)
				check.NoError(t, err)
				if at >= lastMark {
					if report.Damage != nil || report.TornOffset != int64(lastMark) {
						t.Fatalf("%+v", report)
					}
					expect(t, observe(t, fs, path).Frames(1), s.frames...)
					return
				}
				if d := report.Damage; len(d) != 1 || d[0].Offset > int64(at) || d[0].Offset+d[0].Length <= int64(at) ||
					report.TornBytes > 0 {
					t.Fatalf("%+v", report)
				}
				if damage, ok := errors.AsType[*journal.DamageError](readAll(fs)); !ok ||
					damage.Offset != report.Damage[0].Offset {
					t.Fatalf("reading gave %v, and Verify %+v", damage, report)
				}
			})
		}
	}
}

func readAll(fs journal.FS) error {
	r, err := journal.Open(fs, path)
	if err == nil {
		_, err = collect(r.Frames(1))
	}
	return err
}

func TestLargerDamageIsReportedAndTheRestSurvives(t *testing.T) {
	s := newSample(t)
	second, third, fifth := int(s.frames[1].Offset), int(s.frames[2].Offset), int(s.frames[4].Offset)
	splice := func(from, to int, with []byte) []byte { return slices.Concat(s.bytes[:from], with, s.bytes[to:]) }
	for name, c := range map[string]struct {
		file   []byte
		offset int
		left   []journal.Frame
	}{
		"garbage inserted":   {splice(third, third, []byte("garbage\x00\x00")), third, s.frames},
		"frame repeated":     {splice(third, third, s.bytes[second:third]), third, s.frames},
		"frame removed":      {splice(second, third, nil), second, s.outside(second, third)},
		"last frame removed": {splice(fifth, s.ends[4], nil), fifth, s.frames[:4]},
		"zeros over frames": {splice(second+1, third+1, make([]byte, third-second)), second,
			s.outside(second, third+1)},
		"both headers zero": {splice(0, second, make([]byte, second)), 0, s.frames[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			fs := holding(t, c.file)
			if report, err := journal.Verify(fs, path); err != nil || len(report.Damage) != 1 ||
				report.Damage[0].Offset != int64(c.offset) {
				t.Errorf("Verify: %+v, %v", report, err)
			}
			if _, ok := errors.AsType[*journal.DamageError](readAll(fs)); !ok {
				t.Error("reading found no damage")
			}
			_, frames, err := journal.Salvage(fs, path)
			check.NoError(t, err)
			expect(t, frames, c.left...)
		})
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	text := []byte(`{"type":"session"}` + "\n")
	fs := holding(t, text)
	if _, _, err := journal.OpenWriter(fs, path); !errors.Is(err, journal.ErrForeign) ||
		!bytes.Equal(content(t, fs, path), text) {
		t.Errorf("text: %v", err)
	}
	if _, err := journal.Open(journal.OS(), t.TempDir()); !errors.Is(err, journal.ErrForeign) {
		t.Errorf("a directory: %v", err)
	}
	newer := []byte("\x89smith\n\x02\xffabc\x00\x00\x00\x00")
	sum := sha256.Sum256(newer)
	if _, err := journal.Open(
		holding(t, bytes.Repeat(append(newer, sum[:8]...), 2)), path,
	); !errors.Is(
		err,
		journal.ErrVersion,
	) {
		t.Errorf("format 2: %v", err)
	}
}

// FuzzReader checks that no file upsets a reader, and that the ways of reading agree.
func FuzzReader(f *testing.F) {
	s := newSample(f)
	f.Add(s.bytes)
	f.Add(s.bytes[:len(s.bytes)-20])
	f.Fuzz(func(t *testing.T, file []byte) {
		fs := holding(t, file)
		report, verified := journal.Verify(fs, path)
		if _, frames, err := journal.Salvage(fs, path); err == nil {
			if all, err := collect(frames); err != nil || uint64(len(all)) != report.Frames {
				t.Fatalf("salvaged %d frames, %v; verified %d", len(all), err, report.Frames)
			}
		}
		if err := readAll(fs); err != nil {
			if verified == nil && report.Damage == nil {
				t.Fatalf("Verify missed %v", err)
			}
			return
		}
		r := observe(t, fs, path)
		frames, _ := collect(r.Frames(1))
		for _, want := range slices.Backward(frames) {
			if got, err := r.Get(want.Seq); err != nil || !same(got, want) {
				t.Fatalf("Get(%d): %v", want.Seq, err)
			}
		}
		w, _, err := journal.OpenWriter(fs, path)
		check.NoError(t, err)
		frames = append(frames, commit(t, w, "more"))
		expect(t, observe(t, fs, path).Frames(1), frames...)
	})
}
