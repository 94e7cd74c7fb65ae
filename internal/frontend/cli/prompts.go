package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// attachments is what joins the first message.
type attachments struct {
	texts  []string
	images []llm.Block
	// hasFile is set once there is more than piped input.
	hasFile bool
}

// prompts turns the arguments into submissions: one for each message, with
// piped input and each @file joined to the first.
func (in *invocation) prompts(ctx context.Context, args []string, key string) ([]session.Submission, error) {
	var attached attachments
	explicit := slices.Contains(args, "-")
	if explicit || !isTerminal(in.stdin) {
		// A script that has an argument, or continues a session, may not mean its input to be read at all.
		mustWait := explicit || len(args) == 0 && !in.continues()
		if err := in.attachStdin(ctx, &attached, mustWait); err != nil {
			return nil, err
		}
	}
	var prompts []session.Submission
	for _, arg := range args {
		switch {
		case arg == "-":
		case isFileArgument(arg):
			if err := in.attachFile(ctx, &attached, arg[1:]); err != nil {
				return nil, err
			}
		case strings.TrimSpace(arg) == "":
			return nil, usagef("a prompt is empty")
		default:
			prompts = append(prompts, session.Submission{Text: arg})
		}
	}
	if len(attached.texts)+len(attached.images) > 0 {
		if len(prompts) == 0 {
			prompts = make([]session.Submission, 1)
		}
		attached.join(&prompts[0])
	}
	setKeys(prompts, key)
	return prompts, nil
}

// setKeys gives the prompts the request keys KEY, KEY#2 and so on.
func setKeys(prompts []session.Submission, key string) {
	if key == "" {
		return
	}
	for i := range prompts {
		prompts[i].Key = key
		if i > 0 {
			prompts[i].Key += "#" + strconv.Itoa(i+1)
		}
	}
}

// isFileArgument tells @notes.md from a message that begins with a mention.
func isFileArgument(arg string) bool {
	if len(arg) < 2 || arg[0] != '@' {
		return false
	}
	_, err := os.Stat(expandHome(arg[1:]))
	return err == nil || !strings.ContainsAny(arg, " \n")
}

// join puts the attachments before the message, but after a slash command, as
// its arguments. Piped text may be a command only if it is the whole prompt.
func (a *attachments) join(prompt *session.Submission) {
	var parts []string
	if strings.HasPrefix(prompt.Text, "/") {
		parts = slices.Concat([]string{prompt.Text}, a.texts)
	} else {
		parts = slices.Concat(a.texts, []string{prompt.Text})
		prompt.Literal = prompt.Text != "" || a.hasFile || len(a.images) > 0
	}
	prompt.Text = strings.TrimRight(strings.Join(parts, "\n\n"), "\n")
	prompt.Images = a.images
}

// attachStdin reads standard input to its end. Unless mustWait is set, it gives up if no byte comes soon.
func (in *invocation) attachStdin(ctx context.Context, to *attachments, mustWait bool) error {
	input := bufio.NewReader(in.stdin)
	if !mustWait && !hasInputSoon(ctx, input) {
		if ctx.Err() == nil {
			in.warn("nothing came on standard input in %v, so it is left out; "+
				"add the argument - to wait for it, or </dev/null not to", limits.StdinWait)
		}
		return ctx.Err()
	}
	data, err := await(ctx, func() ([]byte, error) { return readAttachment(input) })
	if err != nil {
		return fmt.Errorf("cannot read standard input: %w", err)
	}
	text, err := in.attach(to, "standard input", data)
	if strings.TrimSpace(text) != "" {
		to.texts = append(to.texts, text)
	}
	return err
}

// hasInputSoon reports whether input has a byte, or ends, within the wait.
func hasInputSoon(ctx context.Context, input *bufio.Reader) bool {
	ctx, cancel := context.WithTimeout(ctx, limits.StdinWait)
	defer cancel()
	began, _ := await(ctx, func() (bool, error) {
		_, _ = input.Peek(1) // the read that follows meets any error again
		return true, nil
	})
	return began
}

// expandHome is for a ~ that a shell leaves alone, as in @~/ and --flag=~/.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

func (in *invocation) attachFile(ctx context.Context, to *attachments, name string) error {
	data, err := await(ctx, func() ([]byte, error) {
		file, err := os.Open(expandHome(name)) // which waits, if it is a named pipe
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return readAttachment(file)
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return usagef("cannot attach @%s: %w", name, err)
	}
	text, err := in.attach(to, name, data)
	to.hasFile = true
	to.texts = append(to.texts, fmt.Sprintf("<file name=%q>\n%s\n</file>", name, text))
	return err
}

// attach adds data to the images if it is one, and else returns it as text.
func (in *invocation) attach(to *attachments, name string, data []byte) (string, error) {
	image, err := files.ImageBlock(data)
	if err == nil {
		to.images = append(to.images, image)
		return "", nil
	}
	if !errors.Is(err, files.ErrNotImage) {
		return "", usagef("cannot attach %s: %w", name, err)
	}
	text, err := config.DecodeText(name, data)
	if bytes.IndexByte(data, 0) >= 0 && err != nil {
		return "", usagef("cannot attach %s: it is neither an image nor text in UTF-8 or UTF-16 with a byte order mark",
			name)
	}
	if err != nil {
		// A log or a diff with a stray byte is still worth sending.
		in.warn("%s is not all UTF-8, so the model sees \ufffd in place of some characters", name)
		text = strings.ToValidUTF8(string(data), "\ufffd")
	}
	return strings.TrimRight(text, "\n"), nil
}

func readAttachment(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, limits.AttachmentBytes+1))
	if len(data) > limits.AttachmentBytes {
		return nil, usagef(
			"it is over the limit of %d MiB; name a file in the prompt, and the model reads the parts it needs",
			limits.AttachmentBytes>>20)
	}
	return data, err
}
