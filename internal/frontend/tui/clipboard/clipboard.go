// Package clipboard reaches the desktop's clipboard through its usual programs.
package clipboard

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// Copy puts text on the clipboard, and reports whether a program took it.
func Copy(ctx context.Context, env []string, text string) bool {
	for _, argv := range [][]string{{"pbcopy"}, {"wl-copy"}, {"xclip", "-selection", "clipboard"}, {"xsel", "--clipboard", "--input"}} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		if cmd.Env, cmd.Stdin = env, strings.NewReader(text); cmd.Run() == nil {
			return true
		}
	}
	return false
}

// Image returns the picture on the clipboard.
func Image(ctx context.Context, env []string) ([]byte, error) {
	for _, argv := range [][]string{
		{"wl-paste", "--type", "image/png"},
		{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"},
		{"pngpaste", "-"},
	} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = env
		if data, err := cmd.Output(); err == nil && len(data) > 0 {
			return data, nil
		}
	}
	return nil, errors.New("no image was found on the clipboard (that takes wl-paste, xclip or pngpaste); paste the image's path instead")
}
