package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const (
	progressEvery = 100 * time.Millisecond
	progressWidth = 30
)

// progressBar shows on a terminal how far a slow job has come. A quick job shows nothing.
type progressBar struct {
	to          io.Writer
	label       string
	done, total int64
	next        time.Time
	drawn       bool
}

func (in *invocation) progress(label string, total int64) *progressBar {
	if !isTerminal(in.stderr) || os.Getenv("TERM") == "dumb" {
		total = 0
	}
	return &progressBar{to: in.stderr, label: label, total: total, next: time.Now().Add(progressEvery)}
}

func (p *progressBar) set(done int64) {
	p.done = done
	if p.total <= 0 || time.Now().Before(p.next) {
		return
	}
	percent := int(100 * min(done, p.total) / p.total)
	fmt.Fprintf(p.to, "\r%s [%-*s] %3d%%", p.label, progressWidth, strings.Repeat("#", percent*progressWidth/100),
		percent)
	p.next = time.Now().Add(progressEvery)
	p.drawn = true
}

// Write counts bytes as done.
func (p *progressBar) Write(data []byte) (int, error) {
	p.set(p.done + int64(len(data)))
	return len(data), nil
}

func (p *progressBar) clear() {
	if p.drawn {
		fmt.Fprint(p.to, "\r\x1b[K")
	}
	p.drawn = false
}
