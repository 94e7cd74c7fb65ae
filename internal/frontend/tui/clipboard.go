package tui

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// clipboardWait is the timeout of a clipboard program, which hangs if its display is gone.
const clipboardWait = 3 * time.Second

func (a *app) pasteImage() {
	env := a.config.Environ()
	a.spawn(func() func() {
		image, err := readClipboardImage(a.ctx, env)
		return func() {
			if !a.report(err) {
				a.composer.Attach(image)
				a.edited()
			}
		}
	})
}

func (a *app) copyAnswer() {
	a.inspect(session.Query{Context: true}, func(view session.View) {
		for _, entry := range slices.Backward(view.Context) {
			if message := entry.Message; message != nil && message.Role == llm.Assistant && message.Text() != "" {
				a.copyText("the last answer", message.Answer())
				return
			}
		}
		a.view.flash = "there is no answer to copy"
	})
}

func (a *app) copyText(what, text string) {
	env := a.config.Environ()
	a.term.Copy(text)
	a.spawn(func() func() {
		message := "copied " + what
		if !writeClipboard(a.ctx, env, text) {
			message = "sent " + what + " to the terminal's clipboard"
		}
		return func() { a.view.flash = message }
	})
}

// writeClipboard puts text on the clipboard, and reports whether a program took it.
func writeClipboard(ctx context.Context, env []string, text string) bool {
	ctx, cancel := context.WithTimeout(ctx, clipboardWait)
	defer cancel()
	for _, argv := range [][]string{{"pbcopy"}, {"wl-copy"}, {"xclip", "-selection", "clipboard"},
		{"xsel", "--clipboard", "--input"}} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = env
		cmd.Stdin = strings.NewReader(text)
		if cmd.Run() == nil {
			return true
		}
	}
	return false
}

// readClipboardImage returns the picture on the clipboard.
func readClipboardImage(ctx context.Context, env []string) (llm.Block, error) {
	ctx, cancel := context.WithTimeout(ctx, clipboardWait)
	defer cancel()
	for _, argv := range [][]string{
		{"wl-paste", "--type", "image/png"},
		{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"},
		{"pngpaste", "-"},
	} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = env
		if data, err := cmd.Output(); err == nil && len(data) > 0 {
			return files.ImageBlock(data)
		}
	}
	return llm.Block{}, errors.New("no image was found on the clipboard (that needs wl-paste, xclip or pngpaste); " +
		"paste the image's path instead")
}
