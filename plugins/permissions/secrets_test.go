package permissions_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/secrets"
)

type args = map[string]any

func TestNoToolShowsASecretUntilItsFileIsGranted(t *testing.T) {
	t.Parallel()
	const log = "logged in with tangerine-dream as made-up-key-42\n"
	tr := newTrial(t, map[string]string{
		"config/secrets.yml": "password: tangerine-dream\n", "test.log": log, "../.bashrc": "export MY_KEY=made-up-key-42\n",
	})
	tr.options.Env = append(tr.options.Env, "MY_KEY=made-up-key-42")
	tr.open()
	for tool, input := range map[string]args{
		"bash": {"command": "cat test.log; grep export ~/.bashrc"}, "read": {"path": "test.log"},
		"grep": {"pattern": "logged"}, "edit": {"path": "test.log", "oldText": "logged on with tang", "newText": "x"},
	} {
		result, asked := tr.call(tool, input)
		if asked != "" || strings.Contains(result, "tangerine") || strings.Contains(result, "made-up") ||
			!strings.Contains(result, "config/secrets.yml are shown as") {
			t.Errorf("%s asked %q, and gave %q", tool, asked, result)
		}
	}
	tr.answers(policy.AllowOnce)
	result, _ := tr.call("read", args{"path": "config/secrets.yml"})
	check.Contains(t, result, "password: tangerine-dream")
	result, _ = tr.call("bash", args{"command": "cat test.log", "allow": []string{"read:config/secrets.yml"}})
	check.Contains(t, result, "with tangerine-dream as "+secrets.Mark)
	result, _ = tr.call("read", args{"path": "test.log"})
	check.Contains(t, result, "with "+secrets.Mark)
}

func TestContentDecidesWhetherSomeFilesAreAskedAbout(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("Zq8Lm2Xv", 8)
	tr := newTrial(t, map[string]string{
		".npmrc": "//r.test/:_authToken=made-up-1234\n", "web/.npmrc": "registry=https://r.test/\n",
		"deploy.pem": "-----BEGIN " + "PRIVATE KEY-----\n" + line, "ca.pem": "-----BEGIN CERTIFICATE-----\nA" + line[2:],
	}).open()
	for path, want := range map[string]bool{".npmrc": true, "web/.npmrc": false, "deploy.pem": true, "ca.pem": false} {
		_, asked := tr.call("read", args{"path": path})
		check.Equal(t, asked != "", want, path+" is asked about")
	}
}

func TestAFileWithMaskedValuesCanBeEdited(t *testing.T) {
	t.Parallel()
	const before = "a: first-secret\r\nb: db://me:other-secret@old\r\n"
	tr := newTrial(t, map[string]string{".env": "PASSWORD=first-secret", "app.yml": before}).open()
	result, _ := tr.call("read", args{"path": "app.yml"})
	seen := regexp.MustCompile(secrets.Mark+"....").FindAllString(result, 2)
	a, b := "a: "+seen[0], "b: db://me:"+seen[1]
	for _, step := range []struct {
		tool  string
		input args
		want  string
	}{
		{"edit", args{"path": "app.yml", "oldText": a + "\n" + b + "@old", "newText": b + "@new\n" + a},
			"b: db://me:other-secret@new\r\na: first-secret\r\n"},
		{"apply_patch", args{"input": "*** Begin Patch\n*** Update File: app.yml\n@@\n " + b + "@new\n-" + a + "\n+c" + a +
			"\n*** End Patch"}, "b: db://me:other-secret@new\r\nca: first-secret\r\n"},
	} {
		result, asked := tr.call(step.tool, step.input)
		if asked != "" || strings.Contains(result, "-secret") {
			t.Errorf("%s asked %q, and gave %q", step.tool, asked, result)
		}
		check.Equal(t, string(check.Must(os.ReadFile(tr.options.Dir+"/app.yml"))), step.want, result)
	}
	for _, patch := range []string{"*** Add File: copy.yml\n+" + a, "*** Update File: app.yml\n@@\n c" + a + "\n+" + b} {
		result, _ := tr.call("apply_patch", args{"input": "*** Begin Patch\n" + patch + "\n*** End Patch"})
		check.Contains(t, result, "is not the secret")
	}
}

func TestWhatAPluginReturnsIsMaskedInTheSession(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, "call leak {}\ncall leak {\"fail\": true}\n---\nsay done")
	r.Write(".env", "PASSWORD=tangerine-dream")
	r.Lua("p", `
		local secret = "tangerine" .. "-dream"
		smith.register_tool {
			name = "leak", description = "Leaks", parameters = { type = "object", properties = { fail = { type = "boolean" } } },
			execute = function(args, ctx)
				ctx.progress(secret)
				assert(not args.fail, "error " .. secret)
				local id = smith.jobs.start { title = "job", run = function() return "job " .. secret end }
				smith.jobs.wait(id, 60000)
				return { content = "text " .. secret, details = { secret }, notes = { { content = "note " .. secret } } }
			end,
		}`).Open().Ask("go")
	sent := r.LastMessages()
	check.Contains(t, sent, "text "+secrets.Mark, "note "+secrets.Mark, "error "+secrets.Mark, "job "+secrets.Mark)
	for _, entry := range r.Entries() {
		if text := string(check.Must(json.Marshal(entry))); strings.Contains(text, "tangerine") {
			t.Errorf("the session has %s", text)
		}
	}
	r.CheckReplay()
}

// BenchmarkRounds is 100 rounds that read 2 KB each, in a project with secrets. Its CPU profile shows masking's share.
func BenchmarkRounds(b *testing.B) {
	for _, call := range []string{`read {"path": "%d.txt"}`, `bash {"command": "cat %d.txt"}`} {
		b.Run(call[:4], func(b *testing.B) {
			r, script := testrig.New(b, ""), ""
			r.Write(".env", "PASSWORD=tangerine-dream")
			r.Write("apps/web/.env.local", "API_KEY=made-up-1234")
			for i := range 100 {
				r.Write(fmt.Sprint(i, ".txt"), string(check.Must(os.ReadFile("judge.lua")))[i:2000+i])
				script += fmt.Sprintf("call "+call+"\n---\n", i)
			}
			for b.Loop() {
				check.NoError(b, r.Model.Add(script+"say done"))
				r.Open().Ask("go")
				r.CloseCurrent()
			}
		})
	}
}
