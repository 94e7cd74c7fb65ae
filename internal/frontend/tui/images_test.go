package tui

import (
	"strings"
	"testing"
)

func TestLookingForImagesDoesNotCopyALargePrompt(t *testing.T) {
	prompt := strings.Repeat("some pasted words\n", 1000)
	// Other tests' goroutines count too, but their few allocations average to none.
	allocations := testing.AllocsPerRun(200, func() { _, _ = withNamedImages(nil, prompt, nil) })
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
