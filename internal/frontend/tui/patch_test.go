package tui_test

import "testing"

func TestAPatchsCardShowsItsDiff(t *testing.T) {
	x := newTerminal(
		t,
		80,
		60,
		`call apply_patch {"input": "*** Begin Patch\n*** Add File: a\n+first\n*** Add File: b\n+second\n*** End Patch"}
		call bash {"command": "apply_patch <<EOF\n*** Begin Patch\n*** Update File: a\n-first\n+third\n*** End Patch\nEOF\nexpr 40 + 2"}
		---
		say Patched.`,
	)
	x.start("")
	x.ask("Patch it.", "Patched.")
	x.see("a, b", "1 + first", "1 + second", "1 - first", "1 + third", "42")
}
