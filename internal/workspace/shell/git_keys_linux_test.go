package shell_test

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/shell"
)

// start runs a server for as long as the test, as the user would.
func (b *box) start(program string, args ...string) *bufio.Reader {
	command := exec.Command(program, args...)
	command.Env = b.env()
	output, err := command.StdoutPipe()
	must(b, err)
	must(b, command.Start())
	b.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	return bufio.NewReader(output)
}

// sshServer is the address of a repository behind sshd, and the private key that opens it.
type sshServer struct{ address, key string }

// sshServerVariable hands root's server to an ordinary user, who may have no shell to log in to.
const sshServerVariable = "TEST_SSH_SERVER"

func newSSHServer(t *testing.T) sshServer {
	if address, key, ok := strings.Cut(os.Getenv(sshServerVariable), " "); ok {
		return sshServer{address, key}
	}
	if _, err := os.Stat("/usr/sbin/sshd"); err != nil {
		t.Skip("sshd is not installed")
	} else if os.Geteuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755))
	}
	b := newBox(t)
	key := b.outside(`git init -q --bare remote.git; for k in host user; do ssh-keygen -qt ed25519 -N '' -f $k; done
		cat user`)
	b.write("config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\n"+
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nKexAlgorithms curve25519-sha256\n"+
		"ForceCommand git-shell -c \"$SSH_ORIGINAL_COMMAND\"\nSetEnv HOME=%[1]s\n", b.project))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			socket, _ := conn.File()
			sshd := exec.CommandContext(t.Context(), "/usr/sbin/sshd", "-i", "-e", "-f", b.project+"/config")
			sshd.Stdin, sshd.Stdout = socket, socket
			go func() { _ = sshd.Run(); _ = socket.Close(); _ = conn.Close() }()
		}
	}()
	self, err := user.Current()
	must(t, err)
	return sshServer{fmt.Sprintf("ssh://%s@%s%s/remote.git", self.Username, listener.Addr(), b.project), key}
}

// ssh takes its files from the account's home, not from $HOME.
const sshConfig = `mkdir -p ~/.ssh
	printf '%s\n' "IdentityFile ~+/../.ssh/key" "UserKnownHostsFile /dev/null" "StrictHostKeyChecking no" \
		"LogLevel ERROR" | sed "s|~+|$PWD|" >~/.ssh/config
	git config --global core.sshCommand "ssh -F $HOME/.ssh/config"`

func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	server := newSSHServer(t)
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.write("../.ssh/key", server.key)
		branch, rule := strings.Split(b.home, "/")[2], "git:"+server.address
		b.outside(sshConfig + "; chmod 600 ~/.ssh/key; git config core.sshCommand 'touch ~/ran'")
		b.outside("git branch -m " + branch)
		b.start("ssh-agent", "-D", "-a", b.home+"/agent").ReadString('\n') //nolint:errcheck // it is listening by then
		c.Env = []string{"SSH_AUTH_SOCK=" + b.home + "/agent"}
		b.open(c, "partial").succeeds("git remote add origin "+server.address, "")

		b.denied("git fetch", rule)
		b.takes(rule, "git push -qu origin HEAD && git fetch -q && ! cat ~/.ssh/key")
		b.outsideGives("git rev-parse --abbrev-ref @{u}; SSH_AUTH_SOCK=~/agent ssh-add -q ~/.ssh/key; rm ~/.ssh/key",
			"origin/"+branch+"\n")
		b.takes(rule, "git clone -qb "+branch+" "+server.address+" copy && ! SSH_AUTH_SOCK=~/agent ssh-add -l")

		must(b, b.policy.Grant(nil, policy.Rule(rule), policy.Session))
		b.denied("git fetch "+server.address+"/other", rule+"/other")
		b.fails("git fetch --upload-pack='touch ~/ran; git-upload-pack'")
		b.fails(`eval "$GIT_SSH_COMMAND" "-oProxyCommand='touch ~/ran' 127.0.0.1 \"git-upload-pack 'x'\""`)
		b.outside("test ! -e ~/ran")

		var err error
		c.Env = append(c.Env, b.env()...)
		c.Policy, err = policy.New(policy.Config{Dir: b.project, Env: c.Env, Off: true})
		must(b, err)
		b.shell = shell.New(c)
		defer b.shell.Close()
		b.succeeds("ssh-add -l | wc -l", "1\n")
	})
}

func TestGitOverHTTPS(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		const password = "made-up-7741-password"
		b.repository()
		backend := &cgi.Handler{
			Path: strings.TrimSpace(b.outside("git --exec-path")) + "/git-http-backend", Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + b.home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
		}
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given == password {
				backend.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}))
		defer server.Close()
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		b.write("../ca.crt", string(certificate))
		b.write("../.git-credentials", strings.Replace(server.URL, "//", "//me:"+password+"@", 1)+"\n")
		b.outside(`git init -q --bare ~/remote.git; git remote add origin ` + server.URL + `/remote.git
			git config --global credential.helper store; git config --global http.sslCAInfo ~/ca.crt
			git config credential.helper '!touch ~/ran'`)
		rule := "git:" + server.URL
		b.open(c, "partial").denied("git fetch", rule)
		b.takes(rule, "git push -qu origin main && git fetch -q && ! cat ~/.git-credentials")
		b.outsideGives("test ! -e ~/ran; git -C ~/remote.git log --format=%s main", "first\n")
		clone := "git clone -qb main " + server.URL + "/remote.git copy"
		if r, questions := b.answering(shell.AllowWithoutPassword, clone); r.Code == 0 || len(questions) != 2 {
			b.Errorf("a clone without the password gave %+v after %q", r, questions)
		}
		b.takes(rule, clone)
		r := b.takes(rule, "echo url="+server.URL+" | git credential fill")
		if !strings.Contains(r.Stdout.Text, "password=") || strings.Contains(r.Stdout.Text, password) {
			b.Errorf("the password is not masked in %q", r.Stdout.Text)
		}
	})
}

func TestGitWritesBesideTheProjectWithOneQuestion(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.outside("git init -q --bare ~/remote.git")
		rule := "write:" + b.home + "/remote.git"
		b.open(c, "partial").takes(rule, "git remote add origin ../remote.git && git push -qu origin main")
		b.takes(rule, "git commit -q --allow-empty -m second && git push -q")
		b.outsideGives("git -C ~/remote.git log --format=%s main", "second\nfirst\n")
		must(b, b.policy.Grant(nil, policy.Rule(rule), policy.Session))
		b.denied("touch ~/remote.git/hooks/update", rule+"/hooks")

		b.takes("write:"+b.home+"/beside", "git worktree add -qb topic ../beside main")
		b.outsideGives("git -C ../beside branch --show-current", "topic\n")
	})
}

func TestGitSigns(t *testing.T) {
	t.Parallel()
	need(t, "gpg")
	need(t, "ssh-keygen")
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		defer b.outside("gpgconf --kill gpg-agent")
		b.outside(`gpg -q --batch --passphrase '' --quick-generate-key 'test <test@example.invalid>' ed25519 sign
			mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key; echo "test $(cat ~/.ssh/key.pub)" >~/signers
			git config --global commit.gpgSign true; git config gpg.program false`)
		const commit = "git commit -q --allow-empty -m signed && git tag -fsm tag tag"
		const verify = "git -c gpg.program=gpg log -1 --format=%G?"
		b.open(c, "partial").denied(commit, "git:sign")
		b.takes("git:sign", commit+" && ! cat ~/.gnupg/private-keys-v1.d/*")
		b.outsideGives(verify, "G\n")
		if r, questions := b.answering(policy.AllowOnce,
			`echo a letter | "$(git config gpg.program)" --status-fd=2 -bsau test`); r.Code == 0 || len(questions) > 0 {
			b.Errorf("signing a letter gave %+v after %q", r, questions)
		}

		b.outside(`git config gpg.format ssh; git config user.signingKey ~/.ssh/key.pub
			git config gpg.ssh.allowedSignersFile ~/signers`)
		b.takes("git:sign", commit+" && git verify-commit HEAD && ! cat ~/.ssh/key")
		b.outsideGives(verify, "G\n")
	})
}

// Anyone else has just run these tests as an ordinary user.
func TestRootRunsGitsTestsAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	server, b := newSSHServer(t), newBox(t)
	b.outside(`cp "$SELF" $TMPDIR/tests; chmod 755 $TMPDIR/..`)
	command := exec.Command(b.temp+"/tests", "-test.v",
		"-test.run=^Test(Git(NeedsNoQuestion|Over|Pushes|Signs)|NoProgramIsLeftForGit|ACheckoutOfAHook)")
	command.Dir, command.Env = "/", append(b.env(), sshServerVariable+"="+server.address+" "+server.key)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := command.CombinedOutput(); err != nil || strings.Contains(string(output), "--- SKIP") {
		t.Errorf("%v\n%s", err, output)
	}
}
