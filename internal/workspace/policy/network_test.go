package policy_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// everywhereUser answers "in every project", whether or not that is offered.
type everywhereUser struct{ offered bool }

func (u *everywhereUser) Ask(_ context.Context, d session.Dialog) (session.Answer, bool) {
	u.offered = slices.Contains(d.Options, policy.AllowEverywhere)
	return session.Answer{Value: policy.AllowEverywhere}, true
}

func TestOnlyAHostCanBeAllowedInEveryProject(t *testing.T) {
	dir := t.TempDir()
	open := func(project string) *policy.Policy {
		p, err := policy.New(policy.Config{Dir: dir, GrantsFile: dir + "/grants/" + project})
		check.NoError(t, err)
		return p
	}
	for _, c := range []struct {
		rule policy.Rule
		kept bool
	}{{"net:a.test", true}, {"port:80", false}, {"net", false}} {
		u := &everywhereUser{}
		err := open("one").Request(t.Context(), u, "why", c.rule)
		if kept := open("two").Granted(nil, c.rule); kept != c.kept || u.offered != kept || (err == nil) != kept {
			t.Errorf("%+v: offered %v, kept %v, %v", c, u.offered, kept, err)
		}
	}

	check.NoError(t, os.WriteFile(dir+"/grants/everywhere", []byte("\ufeffnet:C.test.\r\n\r\n"), 0o600))
	check.NoError(t, os.WriteFile(dir+"/grants/one", []byte("net:https://d.test/\n"), 0o600))
	if p := open("one"); !p.Granted(nil, "net:c.test") || p.Granted(nil, "net:d.test") {
		t.Errorf("files edited by hand grant %v", p.Grants())
	}
}

func TestARuleThatCouldMatchNoHostIsAnError(t *testing.T) {
	p, err := policy.New(policy.Config{Dir: t.TempDir()})
	check.NoError(t, err)
	for text, want := range map[string]policy.Rule{
		"net:A.Test.": "net:a.test", "net:[::1]": "net:::1", "net:::ffff:127.0.0.2": "net:127.0.0.2",
		"net:https://a.test": "", "net:a.test:443": "", "net:*.test": "",
	} {
		if got, err := p.Parse(text); got != want || err != nil && !strings.Contains(err.Error(), "name or address alone") {
			t.Errorf("%s gave %q, %v", text, got, err)
		}
	}
}
