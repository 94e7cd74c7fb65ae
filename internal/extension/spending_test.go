package extension_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
)

func TestUsageBlamesAMissOnAPause(t *testing.T) {
	var pause atomic.Int64
	r := newRig(t, "say one\nusage 1000 10 4000\n---\nsay two\nusage 6000 10")
	r.Options.Clock = func() time.Time { return time.Unix(1_800_000_000+pause.Load(), 0) }
	r.open().Expect("first")
	pause.Store(12 * 60)
	r.Expect("second")
	r.Expect("/usage", "request 2, 5000 tokens: expired after a pause of 12 min")
}

// BenchmarkReports runs the commands on 10,000 entries, all of them in the context.
func BenchmarkReports(b *testing.B) {
	var lines strings.Builder
	lines.WriteString(`{"type":"session","version":3,"id":"a","timestamp":"2026-01-01T00:00:00Z","cwd":"/"}` + "\n")
	content := `"content":[{"type":"text","text":"` + strings.Repeat("word ", 100) + `"}]`
	messages := []string{
		`"role":"user",` + content,
		`"role":"assistant","provider":"p","model":"m","stopReason":"stop","usage":{"input":9000,"cacheRead":10},` +
			content,
	}
	for i := range 10_000 {
		fmt.Fprintf(&lines, `{"type":"message","id":"%d","parentId":"%d","message":{%s}}`+"\n", i, i-1, messages[i%2])
	}
	r := newRig(b, "")
	imported, err := smith.Import(b.Context(), r.Options,
		strings.NewReader(strings.Replace(lines.String(), `"-1"`, "null", 1)))
	check.NoError(r, err)
	r.Options.Session = imported.ID
	r.open()
	for command, want := range map[string]string{"context": "replies (5000)", "usage": "Cache misses: 4999"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				r.Expect("/"+command, want)
			}
		})
	}
}
