package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"smith.example/smith/internal/limits"
)

// Literal returns the value that expands to text.
func Literal(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "$", "$$"), "!", "$!")
}

// interpolate replaces $NAME and ${NAME}; $$ and $! stand for $ and !.
func interpolate(value string, lookup func(name string) string) string {
	return os.Expand(value, func(name string) string {
		if name == "$" || name == "!" {
			return name
		}
		return lookup(name)
	})
}

// VariablesIn lists the environment variables that a value refers to.
func VariablesIn(value string) (names []string) {
	if !strings.HasPrefix(value, "!") {
		interpolate(value, func(name string) string { names = append(names, name); return "" })
	}
	return names
}

// UnsetVariable returns a variable that a value needs and the environment lacks, if there is one.
func (c *Config) UnsetVariable(value string) string {
	for _, name := range VariablesIn(value) {
		if c.Getenv(name) == "" {
			return name
		}
	}
	return ""
}

// Expand returns what a value with $NAME in it, or a !COMMAND, stands for. Its
// errors quote neither a command nor its output, since either may hold the secret.
func (c *Config) Expand(ctx context.Context, value string) (string, error) {
	if name := c.UnsetVariable(value); name != "" {
		return "", fmt.Errorf("needs the variable %s, which is not set", name)
	}
	command, isCommand := strings.CutPrefix(value, "!")
	if !isCommand {
		return interpolate(value, c.Getenv), nil
	}
	return c.commandOutput(ctx, command)
}

func (c *Config) commandOutput(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.SecretCommand)
	defer cancel()
	var output cappedWriter
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Env = c.Environ()
	cmd.Stdout = &output
	cmd.WaitDelay = time.Second
	cmd.Dir = c.ConfigDir // Not the project, whose files a model can change.
	if _, err := os.Stat(cmd.Dir); err != nil {
		cmd.Dir = "/"
	}
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("comes from a command that failed (%w); run it by hand to see why",
			cmp.Or(ctx.Err(), err))
	}
	text := strings.TrimSpace(string(output))
	if text == "" {
		return "", errors.New("comes from a command that printed nothing")
	}
	return text, nil
}

type cappedWriter []byte

func (w *cappedWriter) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	if len(*w) > limits.SecretBytes {
		return 0, io.ErrShortBuffer
	}
	return len(p), nil
}
