package shell

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
	"unsafe"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/secrets"
)

// Output is the end of what a command wrote to one stream.
type Output struct {
	Text string
	// Bytes and Lines count all that was written, and Cut says that Text is less.
	Bytes, Lines int64
	Cut          bool
	// Path is the file that holds the first Saved bytes, if there is one.
	Path  string
	Saved int64
}

// capture takes a command's output in constant memory.
type capture struct {
	command Command
	stop    func(error)
	filter  func() *secrets.Filter

	mu             sync.Mutex
	stdout, stderr stream
	progress       *time.Timer // set while an update is due
	finished       bool
	// masked says where the secrets in the output came from.
	masked []Denial
}

type stream struct {
	capture      *capture
	name         string
	limit        int
	tail         []byte
	bytes, lines int64
	saved        *savedOutput // nil if nothing is to be saved
	// reported is how many of bytes the progress has covered, and textBytes their size as valid text.
	reported, textBytes int64
}

func newCapture(command Command, outputDir string, filter func() *secrets.Filter, stop func(error)) *capture {
	c := &capture{command: command, stop: stop, filter: filter}
	c.stdout = stream{capture: c, name: "stdout", limit: limits.ExecOutputBytes}
	c.stderr = stream{capture: c, name: "stderr", limit: limits.ExecOutputBytes}
	if command.ForModel {
		c.stdout.limit = limits.CommandOutputBytes
		c.stdout.saved = &savedOutput{dir: outputDir}
	}
	return c
}

func (c *capture) writers() (stdout, stderr io.Writer) {
	if c.command.ForModel {
		return &c.stdout, nil
	}
	return &c.stdout, &c.stderr
}

func (s *stream) Write(data []byte) (int, error) {
	c := s.capture
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return len(data), nil
	}
	s.bytes += int64(len(data))
	s.lines += int64(bytes.Count(data, []byte{'\n'}))
	s.tail = append(s.tail, data...)
	// Moving the tail down only when it has doubled keeps the work linear.
	if len(s.tail) > 2*s.limit {
		if s.saved.hasRoom() {
			s.mask((*secrets.Filter).MaskSoFar)
		}
		dropped := max(0, len(s.tail)-s.limit)
		if dropped > 0 {
			s.saved.write(s.tail[:dropped])
		}
		s.tail = s.tail[:copy(s.tail, s.tail[dropped:])]
	}
	if c.command.Progress != nil && c.progress == nil {
		c.progress = time.AfterFunc(limits.CommandProgress, s.showProgress)
	}
	if c.command.OnOutput != nil {
		if err := c.command.OnOutput(s.name, data); err != nil {
			c.command.OnOutput = nil
			c.stop(err)
		}
	}
	return len(data), nil
}

// mask replaces the secrets in output for a model. It cannot be left to the tool's result: the saved part never gets
// there, and a cut may go through a secret. The sizes count the stand-ins.
func (s *stream) mask(apply func(*secrets.Filter, string) string) {
	c := s.capture
	if !c.command.ForModel || len(s.tail) == 0 {
		return
	}
	filter := c.filter()
	// A filter keeps nothing of a text, and copying would allocate as much as the command prints.
	masked := apply(filter, unsafe.String(&s.tail[0], len(s.tail)))
	s.bytes += int64(len(masked) - len(s.tail))
	s.tail, s.reported = append(s.tail[:0], masked...), min(s.reported, s.bytes)
	for _, file := range filter.Met {
		denial := Denial{Reason: secrets.Explain(file)}
		if secrets.NamingOf(file) != secrets.Ordinary {
			denial.Rule = policy.Rule("read:" + file)
		}
		if !slices.Contains(c.masked, denial) {
			c.masked = append(c.masked, denial)
		}
	}
}

func (s *stream) showProgress() {
	c := s.capture
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = nil
	if c.finished {
		return
	}
	size := limits.CommandProgressBytes
	if c.command.Lasting {
		size = limits.CommandOutputBytes
	}
	s.report(size)
}

// report sends up to size bytes of the latest output as progress.
func (s *stream) report(size int) {
	s.mask((*secrets.Filter).MaskSoFar)
	fresh := int(min(s.bytes-s.reported, int64(len(s.tail))))
	recent := lastBytes(string(s.tail), size+fresh)
	// A character or an escape sequence that was incomplete last time counts as new.
	text, before := plain.Text(recent), plain.Text(recent[:max(len(recent)-fresh, 0)])
	same := 0
	for same < min(len(text), len(before)) && text[same] == before[same] {
		same++
	}
	s.reported, s.textBytes = s.bytes, s.textBytes+int64(len(text)-same)
	s.capture.command.Progress(lastBytes(s.capture.filter().Mask(text), size), s.textBytes)
}

func (c *capture) finish() (stdout, stderr Output) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
	c.stdout.mask((*secrets.Filter).Mask)
	if c.progress != nil {
		c.progress.Stop()
		if c.stdout.reported > 0 { // whoever has seen the start gets the end too
			c.stdout.report(limits.CommandOutputBytes)
		}
	}
	return c.stdout.output(), c.stderr.output()
}

func (s *stream) output() Output {
	out := Output{Text: string(s.tail[max(0, len(s.tail)-s.limit):]), Bytes: s.bytes, Lines: s.lines}
	out.Cut = int64(len(out.Text)) < s.bytes
	if out.Text != "" && !strings.HasSuffix(out.Text, "\n") {
		out.Lines++
	}
	if s.saved == nil {
		return out
	}
	whole := plain.Text(string(s.tail))
	out.Text = lastLines(lastBytes(whole, s.limit), limits.CommandOutputLines)
	out.Cut = len(out.Text) < len(whole) || int64(len(s.tail)) < s.bytes
	if out.Cut {
		// Begin with a whole line, unless that would lose much.
		first, rest, _ := strings.Cut(out.Text, "\n")
		if len(first) < len(rest) && !strings.HasSuffix(whole, "\n"+out.Text) {
			out.Text = rest
		}
		s.saved.write(s.tail)
		out.Path, out.Saved = s.saved.close()
	}
	return out
}

// lastBytes is the end of text, cut between characters.
func lastBytes(text string, limit int) string {
	start := max(0, len(text)-limit)
	latest := min(len(text), start+utf8.UTFMax)
	for start > 0 && start < latest && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

func lastLines(text string, limit int) string {
	start := len(strings.TrimSuffix(text, "\n"))
	for range limit {
		if start = strings.LastIndexByte(text[:start], '\n'); start < 0 {
			return text
		}
	}
	return text[start+1:]
}
