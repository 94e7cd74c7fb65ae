package gitproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// RunStub acts as a stub and exits, if this process was started as one. Otherwise it returns at once.
func RunStub() {
	stub := filepath.Base(os.Args[0])
	if !slices.Contains([]string{sshStub, credentialStub, gpgStub, sshKeygenStub}, stub) {
		return
	}
	code, err := runStub(request{Token: os.Getenv(TokenVariable), Stub: stub, Args: os.Args[1:]})
	if err != nil {
		fmt.Fprintln(os.Stderr, "smith:", err)
		code = 1
	}
	syscall.Exit(code) // os.Exit lingers for a second under the race detector
}

func runStub(r request) (code int, err error) {
	output := ""
	switch r.Stub {
	case sshStub:
		r.Protocol = os.Getenv("GIT_PROTOCOL")
	case credentialStub:
		if !slices.Equal(r.Args, []string{"get"}) {
			return 0, nil // a command neither stores nor erases the user's passwords
		}
		r.Input, err = io.ReadAll(os.Stdin)
	case gpgStub:
		if !slices.Contains(r.Args, "-bsau") || hasOwnHome() {
			return 0, runInside("gpg")
		}
		r.Input, err = io.ReadAll(os.Stdin)
	case sshKeygenStub:
		at := slices.Index(r.Args, "-f") + 1
		if !slices.Contains(r.Args, "sign") || at == 0 || at >= len(r.Args)-1 {
			return 0, runInside("ssh-keygen")
		}
		key, _ := os.ReadFile(r.Args[at])
		if strings.Contains(string(key), "PRIVATE KEY") { // a test's own, say
			return 0, runInside("ssh-keygen")
		}
		payload := r.Args[len(r.Args)-1]
		r.Key, output = strings.TrimSpace(string(key)), payload+".sig"
		r.Input, err = os.ReadFile(payload)
	}
	if err != nil {
		return 0, err
	}
	answer, err := exchange(r)
	switch {
	case err != nil:
		return 0, fmt.Errorf("git cannot reach the session that runs it: %w", err)
	case answer.Error != "":
		return 0, errors.New(answer.Error)
	case output != "" && answer.Code == 0:
		return 0, os.WriteFile(output, answer.Output, 0o600)
	case len(answer.Output) > 0:
		_, err = os.Stdout.Write(answer.Output)
	}
	return answer.Code, err
}

// hasOwnHome reports whether gpg's keys are ones that the command can read, as a test's are.
func hasOwnHome() bool {
	home := cmp.Or(os.Getenv("GNUPGHOME"), os.Getenv("HOME")+"/.gnupg")
	keys, _ := filepath.Glob(home + "/private-keys-v1.d/*.key")
	if len(keys) == 0 {
		return false
	}
	_, err := os.ReadFile(keys[0])
	return err == nil && syscall.Access(home, 2) == nil // gpg writes its locks there
}

// runInside becomes the real program, for what needs none of the user's keys.
func runInside(name string) error {
	program, err := exec.LookPath(name)
	if err != nil {
		return err
	}
	return syscall.Exec(program, append([]string{name}, os.Args[1:]...), os.Environ())
}

func exchange(r request) (answer reply, err error) {
	conn, err := dial(filepath.Dir(os.Args[0]))
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	if err := send(conn, r); err != nil {
		return answer, err
	}
	err = json.NewDecoder(conn).Decode(&answer)
	return answer, err
}
