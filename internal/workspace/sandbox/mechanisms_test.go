package sandbox_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// What commands can really do is tested through package shell.

func TestGapsFollowWhatTheKernelHas(t *testing.T) {
	for version, want := range map[int]string{
		2:  "empty files outside the project; use the network; connect",
		4:  "send UDP packets; connect",
		9:  "send UDP packets",
		10: "",
	} {
		got := strings.Join(sandbox.Mechanisms{Landlock: version}.Gaps(&policy.Confinement{}), "; ")
		if got, _, _ = strings.Cut(got, " to the sockets"); got != want {
			t.Errorf("Landlock %d leaves %q, want %q", version, got, want)
		}
	}
}

func TestSeatbeltProfileDeniesByDefaultAndKeepsPathsAsText(t *testing.T) {
	profile := sandbox.SeatbeltProfile(&policy.Confinement{Zones: []policy.Zone{
		{Path: `/a"))(allow default)\`, Mode: policy.Hidden},
		{Path: "/p", Mode: policy.Writable},
		{Path: "/p/.git/hooks", Mode: policy.ReadOnly},
	}})
	rest := profile
	for _, rule := range []string{
		"(deny default)",
		`(subpath "/a\"))(allow default)\\"))`,
		`network-outbound (subpath "/p"))`,
		`(deny file-write* (subpath "/p/.git/hooks"))`,
		`(deny file-write-unlink (literal "/p/.git"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, profile)
		}
	}
	if strings.Contains(profile, "remote ip") {
		t.Errorf("the network is open in\n%s", profile)
	}
}

func TestAProgramThatSkipsRunHelperIsToldSo(t *testing.T) {
	_, err := sandbox.New(sandbox.Options{}).Mechanisms()
	if err == nil || !strings.Contains(err.Error(), "RunHelper") {
		t.Errorf("got %v", err)
	}
}
