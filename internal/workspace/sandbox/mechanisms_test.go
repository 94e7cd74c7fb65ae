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
	others := sandbox.ParseServers(`Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED
1a2b stream      0      0 3c4d        0        0        0 /var/folders/T/an editor.sock
`)
	profile := sandbox.SeatbeltProfile(&policy.Confinement{Ports: []int{8080}, Zones: []policy.Zone{
		{Path: `/a"))(allow default)\`, Mode: policy.Hidden},
		{Path: "/h/.ssh", Mode: policy.Hidden},
		{Path: "/h/.ssh/id", Mode: policy.ReadOnly},
		{Path: "/h/go/mod", Mode: policy.Writable, User: "go"},
		{Path: "/p", Mode: policy.Writable},
		{Path: "/p/.git/hooks", Mode: policy.ReadOnly},
		{Path: "/private/var/folders/T", Mode: policy.Writable, Shared: true, Whole: true},
	}}, others)
	rest := profile
	for _, rule := range []string{
		"(deny default)",
		`(allow network-outbound (remote ip "localhost:*"))`,
		`(subpath "/a\"))(allow default)\\"))`,
		`(deny file-read-data file-write* network-outbound (subpath "/h/.ssh"))`,
		`(allow file-read-data (subpath "/h/.ssh/id"))`,
		`network-outbound (subpath "/p"))`,
		`(deny file-write* (subpath "/p/.git/hooks"))`,
		`network-outbound (subpath "/private/var/folders/T"))`,
		`(vnode-type DIRECTORY) (literal "/h/go")))`,
		`(deny file-write-unlink (literal "/p/.git"))`,
		`(deny network-outbound (literal "/private/var/folders/T/an editor.sock"))`,
		`(deny network-outbound (remote ip "localhost:5432"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, profile)
		}
	}
	if strings.Contains(profile, "*:*") || rest != "\n" {
		t.Errorf("the network is open, or more is shut, in\n%s", profile)
	}
}

func FuzzParseServers(f *testing.F) {
	f.Add("tcp4 0 0 *.80 *.* LISTEN\n1a stream 0 /var/run/x\n")
	f.Fuzz(func(t *testing.T, netstat string) {
		for _, socket := range sandbox.ParseServers(netstat).Sockets {
			if !strings.HasPrefix(socket, "/") {
				t.Errorf("%q is not absolute", socket)
			}
		}
	})
}

func TestAProgramThatSkipsRunHelperIsToldSo(t *testing.T) {
	_, err := sandbox.New(sandbox.Options{}).Mechanisms()
	if err == nil || !strings.Contains(err.Error(), "RunHelper") {
		t.Errorf("got %v", err)
	}
}
