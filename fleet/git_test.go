package fleet_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
)

func TestANodeFetchesARemoteRepository(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script(bash("cat kept.txt"), "when one\nsay Found."))
	r.shell(r.repo, "git update-server-info")
	remote := httptest.NewServer(http.FileServer(http.Dir(r.repo)))
	defer remote.Close()
	r.node("a")
	r.expect("smith fleet submit --wait look --repo "+remote.URL+"/.git", 0, "Found.")
}

func TestATaskCannotNameAHiddenRepository(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "")
	if !check.Must(app.CheckSandbox(r.options())).Namespaces {
		t.Skip("only namespaces can hide a folder in the temporary directory")
	}
	r.shell(r.home, `git clone -q "$REPO" private; ln -s private link
		mkdir -p .config/smith; echo '{"sandbox":{"hide":["~/private"]}}' >.config/smith/settings.json`)
	start(t, "the node", r.home, r.env(r.home), r.nodeCommand("a", nil))
	r.shell(r.home,
		`git clone -q --shared private borrower; mkdir pointer; echo "gitdir: $HOME/private/.git" >pointer/.git`)
	var ids []string
	for _, repo := range []string{"private", "link", "borrower", "pointer", `"file://localhost$HOME/%70rivate/"`} {
		ids = append(ids, strings.TrimSpace(r.shell(r.home, "smith fleet submit x --repo "+repo)))
	}
	for _, id := range ids {
		check.Contains(r, r.waitForRest(id, fleet.Failed), "cannot fetch")
	}
}
