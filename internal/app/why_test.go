package app_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testrig"
)

// Each session edits a file of its own twice and a file that all share once. The line in question is the oldest, so
// it is followed through all 1,000 versions of the shared file.
func BenchmarkWhyAmong1000Sessions(b *testing.B) {
	const sessions = 1000
	var script strings.Builder
	body := strings.Repeat(`a line of ordinary length that does not change\n`, 100)
	for i := range sessions {
		fmt.Fprintf(&script, `call write {"path":"f%d","content":"own %[1]d\n%s"}
call edit {"path":"f%[1]d","edits":[{"oldText":"own","newText":"the own"}]}
call edit {"path":"shared","edits":[{"oldText":"end","newText":"line %[1]d\nend"}]}
---
say done
---
`, i, body)
	}
	r := testrig.New(b, script.String()+"say unused\ntimes 0")
	r.Write("shared", "end\n")
	for i := range sessions {
		r.Open().Expect(fmt.Sprint("task ", i), "done")
		r.CloseCurrent()
	}
	for _, file := range []string{"f0", "shared"} {
		b.Run(file, func(b *testing.B) {
			for b.Loop() {
				if x, err := app.Why(r.Options, file, 1); err != nil || x.Prompt != "task 0" {
					b.Fatal(x, err)
				}
			}
		})
	}
}
