package search

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// FoundLine is a line that matches.
type FoundLine struct {
	Path   string   `json:"path" doc:"Relative to the working directory if it is under it."`
	Line   int      `json:"line"`
	Text   string   `json:"text" doc:"The line; of a long one, the part around the match."`
	Before []string `json:"before,omitempty" doc:"The lines before, unless an earlier match has them."`
	After  []string `json:"after,omitempty" doc:"The lines after, up to the next match."`
}

// Grep returns the lines that hold a pattern, each with so many lines of context
// on either side. The root may be a file. Binary files are skipped.
func Grep(ctx context.Context, q Query, pattern Pattern, around int) (Results[FoundLine], error) {
	program, err := compile(pattern)
	if err != nil {
		return Results[FoundLine]{}, err
	}
	filter, err := newFilter(q.Glob, q, false)
	if err != nil {
		return Results[FoundLine]{}, err
	}
	c := &collector[FoundLine]{Query: q}
	newSearcher := func() *searcher {
		return &searcher{
			ctx:       ctx,
			collector: c,
			around:    around,
			automaton: newAutomaton(program),
			ahead:     make([]int, len(program.needles)),
		}
	}
	file, err := files.Open(q.Root)
	if err == nil {
		defer file.Close()
		err = newSearcher().search(q.Root, int(file.Fd()))
	} else if errors.Is(err, files.ErrDirectory) {
		err = c.walk(ctx, filter, func() Visitor {
			s := newSearcher()
			return func(entry Entry) bool {
				if entry.Type.IsRegular() && filter.selects(entry) && c.mayRead(entry) {
					s.visit(entry)
				}
				c.omitSymlink(filter, entry, true)
				return c.enters(filter, entry)
			}
		})
	}
	return c.results(), err
}

// searcher holds what one thread needs to search files.
type searcher struct {
	ctx       context.Context
	collector *collector[FoundLine]
	around    int
	automaton *automaton
	chunker   chunker
	// ahead has the next place of each needle in the current lines.
	ahead []int
}

func (s *searcher) visit(entry Entry) {
	fd, err := files.OpenAt(entry.Dir, entry.Name, unix.O_RDONLY, 0)
	if err == nil {
		err = s.search(entry.Path, fd)
		_ = unix.Close(fd)
	}
	if c := s.collector; errors.Is(err, files.ErrBinary) {
		c.omit(&c.omitted.Binary, entry.Path, false)
	} else if err != nil {
		c.omit(&c.omitted.Unreadable, entry.Path, false)
	}
}

func (s *searcher) search(path string, fd int) error {
	var matches []FoundLine
	number, limit := 1, s.collector.Limit
	err := s.chunker.read(s.ctx, fd, func(lines []byte, last bool) bool {
		counted := 0
		s.eachMatch(lines, func(start, hit, end int) bool {
			number += bytes.Count(lines[counted:start], []byte("\n"))
			counted = start
			if len(matches) == 0 || matches[len(matches)-1].Line != number {
				matches = append(matches, FoundLine{
					Path: s.collector.displayPath(path),
					Line: number,
					Text: excerpt(lines[start:end], hit-start),
				})
			}
			return len(matches) <= limit
		})
		if !last {
			number += bytes.Count(lines[counted:], []byte("\n"))
		}
		return len(matches) <= limit && s.collector.wants(path)
	})
	if len(matches) == 0 {
		return err
	}
	if s.around > 0 {
		s.addContext(fd, matches)
	}
	s.collector.add(path, matches...)
	if errors.Is(err, files.ErrBinary) { // such as a log that a crash left NULs in
		return nil
	}
	return err
}

// eachMatch reports the start and end of each matching line, and where its match ends.
func (s *searcher) eachMatch(lines []byte, found func(start, hit, end int) bool) {
	for i := range s.ahead {
		s.ahead[i] = -1
	}
	for from := 0; from < len(lines); {
		to := len(lines)
		if len(s.ahead) > 0 {
			candidate := s.nextNeedle(lines, from)
			if candidate == len(lines) {
				return
			}
			from, to = lineAround(lines, candidate)
		}
		if hit := s.automaton.index(lines[from:to]); hit >= 0 {
			start, end := lineAround(lines, from+hit)
			if !found(start, from+hit, end) {
				return
			}
			to = end
		}
		from = to
	}
}

func (s *searcher) nextNeedle(lines []byte, from int) int {
	for i, at := range s.ahead {
		if at < from {
			s.ahead[i] = from + s.automaton.needles[i].index(lines[from:])
		}
	}
	return slices.Min(s.ahead)
}

// addContext reads a file again, so that the many files without a match pay
// nothing for context. If that fails, the matches are returned without it.
func (s *searcher) addContext(fd int, matches []FoundLine) {
	number, next, continued := 0, 0, false
	_ = s.chunker.read(s.ctx, fd, func(lines []byte, _ bool) bool {
		for line := range bytes.Lines(lines) {
			begins := !continued
			continued = line[len(line)-1] != '\n'
			if !begins {
				continue
			}
			number++
			switch {
			case next < len(matches) && number == matches[next].Line:
				next++
			case next > 0 && number <= matches[next-1].Line+s.around:
				matches[next-1].After = append(matches[next-1].After, excerpt(line, 0))
			case next == len(matches):
				return false
			case number >= matches[next].Line-s.around:
				matches[next].Before = append(matches[next].Before, excerpt(line, 0))
			}
		}
		return true
	})
}
