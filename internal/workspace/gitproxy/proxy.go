// Package gitproxy runs, outside the sandbox, the three programs for which git needs the user's keys: ssh, the
// credential helper and the signer.
//
// In the sandbox git is set up to run stubs in their place, which are links to this binary. A stub sends its
// arguments and its standard streams to smith. Smith accepts only the few forms that git uses, asks the user, and
// builds the real command line itself, from the user's own git config and none of a repository's.
package gitproxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
)

// The names of the stubs.
const (
	sshStub        = "smith-git-ssh"
	credentialStub = "smith-git-credential"
	gpgStub        = "smith-git-gpg"
	sshKeygenStub  = "smith-git-ssh-keygen"
)

// TokenVariable tells a stub which command it belongs to.
const TokenVariable = "SMITH_GIT"

// Command is one command whose git may use the proxy.
type Command struct {
	Policy *policy.Policy
	// Permit asks the user.
	Permit func(why string, rule policy.Rule) error
	// Reveals is told of a password before the command gets it.
	Reveals func(password string)
}

// Proxy serves the stubs of a session's commands. It is safe for concurrent use.
type Proxy struct {
	// dir holds the socket, the stubs and the files to sign. Commands cannot write there.
	dir      string
	listener *net.UnixListener
	ctx      context.Context
	cancel   context.CancelFunc
	serving  sync.WaitGroup

	mu       sync.Mutex
	commands map[string]admitted
}

type admitted struct {
	Command
	ctx context.Context
}

// Start makes a folder for the proxy in parent, which must be read-only to commands.
func Start(parent string) (*Proxy, error) {
	self, err := os.Executable()
	if err = errors.Join(err, os.MkdirAll(parent, 0o700)); err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	p := &Proxy{dir: filepath.Join(parent, rand.Text()[:8]), commands: map[string]admitted{}}
	err = os.Mkdir(p.dir, 0o700)
	for _, stub := range []string{sshStub, credentialStub, gpgStub, sshKeygenStub} {
		err = errors.Join(err, os.Symlink(self, p.dir+"/"+stub))
	}
	if err == nil {
		err = atSocket(p.dir, func(address *net.UnixAddr) (err error) {
			p.listener, err = net.ListenUnix("unix", address)
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	p.listener.SetUnlinkOnClose(false)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.serving.Go(p.accept)
	return p, nil
}

// removeAbandoned clears the folders of smiths that were killed.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := parent + "/" + entry.Name()
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Hour {
			continue
		}
		if conn, err := dial(dir); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.RemoveAll(dir)
		}
	}
}

// Socket is the path that commands must be able to connect to.
func (p *Proxy) Socket() string { return p.dir + "/" + socketName }

// Close ends the programs that are running.
func (p *Proxy) Close() error {
	p.cancel()
	err := p.listener.Close()
	p.serving.Wait()
	return errors.Join(err, os.RemoveAll(p.dir))
}

// Variables returns what leads git to the stubs.
func (p *Proxy) Variables(user *policy.Policy) map[string]string {
	settings := [][2]string{
		{"gpg.program", p.dir + "/" + gpgStub}, {"gpg.ssh.program", p.dir + "/" + sshKeygenStub},
	}
	if hasCredentialHelper(user) { // the empty value drops the helpers before it
		settings = append(settings, [2]string{"credential.helper", ""},
			[2]string{"credential.helper", "!" + policy.Quote(p.dir+"/"+credentialStub)})
	}
	// Git reads this variable after GIT_CONFIG_COUNT, and `git -c` adds to its end.
	parameters := []string{user.Getenv("GIT_CONFIG_PARAMETERS")}
	for _, s := range settings {
		parameters = append(parameters, "'"+strings.ReplaceAll(s[0]+"="+s[1], "'", `'\''`)+"'")
	}
	return map[string]string{
		"GIT_CONFIG_PARAMETERS": strings.TrimSpace(strings.Join(parameters, " ")),
		"GIT_SSH_COMMAND":       policy.Quote(p.dir + "/" + sshStub), "GIT_SSH_VARIANT": "ssh",
	}
}

// hasCredentialHelper starts no git, since every session needs the answer. It may err towards yes.
func hasCredentialHelper(user *policy.Policy) bool {
	for _, config := range user.UserGitConfigs() {
		entries, _ := git.ParseConfig(git.ReadFile(config))
		for _, e := range entries {
			if e.IsInclude() || e.Section == "credential" && e.Name == "helper" {
				return true
			}
		}
	}
	return runtime.GOOS == "darwin" // where git's own installation names the keychain
}

// Admit serves a command until ctx ends. It returns the value of [TokenVariable] for it.
func (p *Proxy) Admit(ctx context.Context, c Command) (token string) {
	token = rand.Text()[:12]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands[token] = admitted{c, ctx}
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.commands, token)
	})
	return token
}

func (p *Proxy) accept() {
	for {
		conn, err := p.listener.AcceptUnix()
		if err != nil {
			return
		}
		p.serving.Go(func() { p.serve(conn) })
	}
}

func (p *Proxy) serve(conn *net.UnixConn) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	r, streams, err := receive(conn)
	defer closeAll(streams)
	if err != nil {
		return
	}
	p.mu.Lock()
	command, known := p.commands[r.Token]
	p.mu.Unlock()
	if !known {
		_ = json.NewEncoder(conn).Encode(reply{Error: "the command that started this git has ended; run it as a job"})
		return
	}
	defer context.AfterFunc(command.ctx, cancel)()
	p.serving.Go(func() { // the stub sends nothing more, so this returns when it has gone
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	})
	c := &call{Command: command.Command, request: r, ctx: ctx, dir: p.dir, streams: streams}
	answer, err := c.run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		answer.Code = exit.ExitCode()
	} else if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(answer) // a stub that has gone needs none
}
