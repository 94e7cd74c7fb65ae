package gateway_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

func TestASessionAsksForACommandAlsoOnceItIsAJobAndRecordsTheHosts(t *testing.T) {
	needMachine(t)
	t.Parallel()
	first, second := newHost(), newHost()
	r := testrig.New(t, fmt.Sprintf(`
		call bash {"command":"cat <%[1]s"}
		---
		say denied
		---
		call bash {"tty":true,"command":"rev <%[1]s; read _; rev <%[1]s; rev <%[2]s; rev <<<dedne"}
		---
		call job {"input":"\n"}
		---
		call job {"action":"wait"}
		---
		times 0
		say done`, "/dev/tcp/"+first+"/7000", "/dev/tcp/"+second+"/7000")).Open()
	r.Ask("with nobody to answer")
	check.Contains(t, r.LastMessages(), "Permission denied", "must run with --allow net:"+first)

	_, updates, err := r.Observe(t.Context(), session.Watch{Answers: true})
	check.NoError(t, err)
	titles := make(chan string, 10)
	go func() {
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed {
				titles <- d.Title
				answer := &session.Answer{Dialog: d.ID, Value: policy.AllowOnce}
				_, _ = r.Submit(t.Context(), session.Submission{Action: &session.Action{Kind: session.Reply, Answer: answer}})
			}
		}
	}()
	r.Ask("with a user")
	check.InOrder(t, r.LastRequest().String(), "olleh", "as job", "olleh", "olleh", "ended")
	if len(titles) != 2 || <-titles != "Allow net:"+first+"?" || <-titles != "Allow net:"+second+"?" {
		t.Error("each host was not asked for once")
	}

	r.CheckReplay()
	stored := ""
	check.NoError(t, filepath.WalkDir(r.Home, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".smith") {
			stored += check.ReadFile(t, path)
		}
		return err
	}))
	if !strings.Contains(stored, first+":7000") || !strings.Contains(stored, second+":7000") {
		t.Error("the session lacks a host")
	}
}
