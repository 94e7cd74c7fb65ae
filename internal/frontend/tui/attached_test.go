package tui_test

import (
	"bufio"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/testing/check"
)

// serve runs a server for the project in another window, and returns what it says.
func (x *terminal) serve(flags, ready string) string {
	x.write("served", "")
	x.tmux("new-window", "-d", "-c", filepath.Join(x.home, "project"),
		"echo $$ > ~/server; exec smith serve --socket ~/socket --model anthropic/scripted --allow partial "+flags+" > ~/served 2>&1")
	x.Cleanup(x.killServer)
	x.until("the server", func() bool { return strings.Contains(x.read("served"), ready) })
	return x.read("served")
}

func (x *terminal) killServer() {
	if pid, _ := strconv.Atoi(strings.TrimSpace(x.read("server"))); pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		x.write("server", "")
	}
}

func TestAttachedShowsTheServersDirectoryAndKeepsNoKeys(t *testing.T) {
	x := newTerminal(t, 70, 30, "say From afar.")
	x.write("elsewhere/local.txt", "")
	x.serve("", "listening")
	x.enter("cd ~/elsewhere")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted", "~/project")
	x.ask("hello", "From afar.")
	x.enter("/login")
	x.see("keys and trust are the server's")
}

func TestAWatcherSeesAQuestionButNoKeysToAnswerIt(t *testing.T) {
	x := newTerminal(t, 70, 30, outsideScript)
	x.write("full.token", strings.Repeat("f", 32))
	x.write("watch.token", strings.Repeat("w", 32))
	said := x.serve("--listen 127.0.0.1:0 --token-file ~/full.token --read-token-file ~/watch.token", "ws://")
	x.model.Release("typing")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.enter("write it")
	x.see("outside the project", "press a key")
	x.signal(syscall.SIGTERM)
	x.exited()
	x.launch(
		"smith attach -c --token-file ~/watch.token --server " + regexp.MustCompile(`ws://[\d.:]+`).FindString(said))
	x.see("outside the project", "another client must answer", "read-only")
	check.Lacks(x, x.screen(), "press a key", "Allow once")
}

func TestARestartedServerOffersToContinue(t *testing.T) {
	x := newTerminal(t, 70, 30, `call bash {"command": "echo run >> log; sleep 60"}`+"\n---\nsay Went on.")
	x.serve("", "listening")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.enter("deploy")
	x.until("the command", func() bool { return x.read("project/log") != "" })
	x.killServer()
	x.until("the server to end", func() bool { return x.format("#{session_windows}") == "1" })
	x.serve("", "listening")
	x.answer("cut off", "y")
	x.see("Went on.")
}

func TestAServerThatDiesDuringAQueryIsReported(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Too late.")
	x.serve("", "listening")
	relay, err := net.Listen("unix", filepath.Join(x.home, "relay"))
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	go relayUntilAQueryAfterAPrompt(relay, filepath.Join(x.home, "socket"))
	x.launch("smith attach --server ~/relay")
	x.see("  scripted")
	x.enter("last words")
	x.see("the server does not answer")
}

func relayUntilAQueryAfterAPrompt(relay net.Listener, socket string) {
	defer relay.Close()
	client, err := relay.Accept()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	prompted := false
	for lines := bufio.NewScanner(client); lines.Scan(); {
		line := lines.Text()
		if prompted && strings.Contains(line, `"inspect"`) && !strings.Contains(line, `"plugins"`) {
			return
		}
		prompted = prompted || strings.Contains(line, "last words") && strings.Contains(line, `"submit"`)
		_, _ = io.WriteString(server, line+"\n")
	}
}

func TestAttachedUsesTheServersPickers(t *testing.T) {
	x := newTerminal(t, 70, 30, "say From afar.")
	x.serve("", "listening")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.ask("hello", "From afar.")
	x.enter("/tree")
	x.press("C-u")
	x.see("Session tree: prompts")
	x.press("Enter", "Enter")
	x.see("Moved in the history", "❯ hello\n─")
}
