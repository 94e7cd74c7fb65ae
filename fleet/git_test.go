package fleet_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
)

func TestANodeFetchesARemoteRepositoryWithItsSubmodulesAndLFSFiles(t *testing.T) {
	t.Parallel()
	need(t, "git-lfs")
	r := newRig(t, oneServer(t), script(bash("cat kept.txt lib/kept.txt a.bin"), "when result:\nsay Found."))
	const content = "from the LFS server\n"
	routes, object := http.NewServeMux(), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	routes.Handle("/", http.FileServer(http.Dir(r.home)))
	routes.HandleFunc("/store/object", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) })
	routes.HandleFunc("/store/objects/batch", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		fmt.Fprintf(w, `{"objects":[{"oid":%q,"size":%d,"actions":{"download":{"href":"http://%s/store/object"}}}]}`,
			object, len(content), request.Host)
	})
	remote := httptest.NewServer(routes)
	defer remote.Close()
	r.shell(r.repo, fmt.Sprintf(`git clone -q --bare . ~/lib.git; git remote add origin %s/app.git
		printf '[submodule "lib"]\npath = lib\nurl = ../lib.git\n' >.gitmodules; git config -f .lfsconfig lfs.url %[1]s/store
		echo '*.bin filter=lfs -text' >.gitattributes; printf '%s' | git lfs clean >a.bin; git add -A
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm parts; mkdir lib
		git clone -q --bare . ~/app.git; git -C ~/app.git update-server-info; git -C ~/lib.git update-server-info`,
		remote.URL, content))
	r.node("a")
	r.expect(`cd "$REPO"; smith fleet submit --wait look --repo `+remote.URL+"/app.git", 0, "Found.", "not pushed")
	check.Contains(r, r.lastRequest(), "result: one\none\nfrom the LFS server")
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
