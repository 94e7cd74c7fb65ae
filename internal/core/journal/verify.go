package journal

import (
	"iter"
	"slices"
)

// Report is the result of checking a whole file.
type Report struct {
	Size    int64
	Frames  uint64 // how many verify, wherever they lie
	Durable uint64 // the last marked seq
	Damage  []DamageError
	// A torn tail is not damage: the next writer sets it aside. While a writer
	// lives none is reported, since it would be a write in progress.
	TornOffset, TornBytes int64
	// TornFrame is set if the torn tail could be anything but a mark.
	TornFrame bool
}

// Verify checks every byte of a file. Damage is part of the report; an error
// means that the file could not be checked.
func Verify(fs FS, path string) (Report, error) {
	s, h, damage, err := openWhole(fs, path)
	if err != nil {
		return Report{}, err
	}
	defer s.file.Close()
	report := Report{Size: s.size}
	var gaps []DamageError
	var last uint64
	for it, gap := range s.walk(h) {
		if gap != nil {
			gaps = append(gaps, *gap)
		}
		switch it.kind {
		case kindFrame:
			report.Frames++
			last = it.Seq
		case kindMark:
			explained := len(gaps) > 0 && gaps[len(gaps)-1].After == last
			if it.Seq > last && !explained { // the frames that it marks are gone without a trace
				gaps = append(gaps, DamageError{Offset: it.Offset, After: last})
			}
			report.Durable = max(report.Durable, it.Seq)
		}
	}
	// All from the first gap past the last marked frame is a torn tail.
	if i := slices.IndexFunc(gaps, func(gap DamageError) bool { return gap.After >= report.Durable }); i >= 0 {
		if pid, _ := s.file.Holder(); pid == 0 {
			report.TornOffset, report.TornBytes = gaps[i].Offset, s.size-gaps[i].Offset
			report.TornFrame = s.mayHoldFrame(gaps[i].Offset, gaps[i].After)
		}
		gaps = gaps[:i]
	}
	if damage != nil && (len(gaps) == 0 || gaps[0].Offset > 0) {
		report.Damage = append(report.Damage, *damage)
	}
	report.Damage = append(report.Damage, gaps...)
	return report, s.err
}

// Salvage returns a file's meta, which is nil if both headers are lost, and
// every frame that verifies, in order, skipping damage. A jump in Seq shows
// what is missing. Each loop over frames reads the file again.
func Salvage(fs FS, path string) (meta []byte, frames iter.Seq2[Frame, error], err error) {
	s, h, _, err := openWhole(fs, path)
	if err != nil {
		return nil, nil, err
	}
	return h.meta, func(yield func(Frame, error) bool) {
		s, h, _, err := openWhole(fs, path)
		if err != nil {
			yield(Frame{}, err)
			return
		}
		defer s.file.Close()
		for it := range s.walk(h) {
			if it.kind == kindFrame && !yield(s.salt.frame(it), nil) {
				return
			}
		}
		if s.err != nil {
			yield(Frame{}, s.err)
		}
	}, s.file.Close()
}

func openWhole(fs FS, path string) (s *scanner, h header, damage *DamageError, err error) {
	file, err := fs.Open(path, false)
	if err != nil {
		return nil, h, nil, err
	}
	if s, err = newScanner(file, bulk); err == nil {
		h, damage, err = s.readHeader()
	}
	if err != nil {
		_ = file.Close()
	}
	return s, h, damage, err
}

// walk yields every mark and every frame that advances the sequence, each with
// the gap before it, if there is one. A gap at the end comes with a zero item.
func (s *scanner) walk(h header) iter.Seq2[item, *DamageError] {
	return func(yield func(item, *DamageError) bool) {
		last := h.origin()
		explained := false // a gap since last accounts for a break in the chain
		for offset := last.end; offset < s.size; {
			it := s.next(offset, s.size)
			for it.kind == kindFrame && it.Seq <= last.Seq {
				it = s.next(it.end, s.size)
			}
			if it.kind == 0 {
				yield(it, &DamageError{Offset: offset, Length: s.size - offset, After: last.Seq})
				return
			}
			var gap *DamageError
			if it.Offset > offset || it.kind == kindFrame && !it.follows(last.Frame) && !explained {
				gap = &DamageError{Offset: offset, Length: it.Offset - offset, After: last.Seq}
			}
			if !yield(it, gap) {
				return
			}
			offset = it.end
			if it.kind == kindFrame {
				last, explained = it, false
			} else {
				explained = explained || gap != nil || it.Seq > last.Seq
			}
		}
	}
}
