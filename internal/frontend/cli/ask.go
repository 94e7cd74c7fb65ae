package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"

	"smith.example/smith/internal/plain"
)

// ask prints a question, and returns the line that answers it.
func (in *invocation) ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(in.stderr, plain.Text(question))
	line, err := await(ctx, func() (string, error) { return bufio.NewReader(in.stdin).ReadString('\n') })
	return strings.TrimSpace(line), explainEOF(err)
}

// confirm asks a question whose default answer is no.
func (in *invocation) confirm(ctx context.Context, question string) bool {
	answer, err := in.ask(ctx, question+" [y/N] ")
	return err == nil && slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

// askSecret is ask with the terminal's echo off.
func (in *invocation) askSecret(ctx context.Context, question string) (string, error) {
	fd := int(in.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// An interrupt abandons the read, which would leave the echo off.
	defer func() { _ = term.Restore(fd, state) }()
	fmt.Fprint(in.stderr, plain.Text(question))
	secret, err := await(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(in.stderr)
	return string(secret), explainEOF(err)
}

func explainEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the input ended; nothing was saved")
	}
	return err
}

// await returns the result of read, unless ctx ends first. A read of a terminal or
// a pipe cannot be cancelled, so it is then left running.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	case err := <-done:
		return value, err
	}
}
