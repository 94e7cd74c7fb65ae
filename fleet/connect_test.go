package fleet_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
)

func TestANodeWarnsOfAWeakServer(t *testing.T) {
	t.Parallel()
	conf := string(check.Must(os.ReadFile(filepath.Join(testdocs.Root(), "examples/fleet/single.conf"))))
	for warning, conf := range map[string]string{
		"can acknowledge before syncing":  strings.Replace(conf, "sync_interval: always", "", 1),
		"do not say whether they sync":    "jetstream { store_dir: here }",
		"it must be on, and have a major": "",
	} {
		address, dir := serverWith(t, conf).all[0].address, t.TempDir()
		start(t, "the node", dir, append(baseEnv(), "HOME="+dir), "exec smith node --nats "+address).await(t, warning)
	}
}

func TestAnOldServerIsRefused(t *testing.T) {
	t.Parallel()
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		conn := check.Must(listener.Accept())
		defer conn.Close()
		fmt.Fprint(conn,
			`INFO {"version":"2.9.10","proto":1,"headers":true,"jetstream":true,"max_payload":1048576}`+"\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	if _, err := fleet.Connect(t.Context(), fleet.Config{URL: listener.Addr().String()}); err == nil ||
		!strings.Contains(err.Error(), "needs 2.12 or later") {
		t.Fatalf("an old server gave %v", err)
	}
}

func TestNoErrorShowsAPassword(t *testing.T) {
	t.Parallel()
	address := serverWith(t, "authorization { user: smith, password: right }").all[0].address
	for url, cause := range map[string]string{
		"nats://smith:sesame@" + address:       "Authorization Violation",
		"nats://smith:sesame@" + freeAddress(): "cannot connect",
		"http://smith:sesame@" + address:       "a NATS URL looks like",
		"nats://smith:sesame%@" + address:      "percent-encode",
		"nats://sesame/more@" + address:        "percent-encode",
		"nats://sesame,more@" + address:        "percent-encode",
	} {
		if _, err := fleet.Connect(t.Context(),
			fleet.Config{URL: url}); err == nil || !strings.Contains(err.Error(), cause) ||
			strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestAServerThatIsNotOnLoopbackNeedsTLSOrTheFlag(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "")
	// This reaches the same server, by an address that is not loopback's.
	list := "smith fleet ls --nats " + strings.Replace(r.all[0].address, "127.0.0.1", "0.0.0.0", 1)
	r.expect(list, 1, "has no TLS", "--no-tls")
	r.expect(list+" --no-tls", 0, "has no task")
}

func TestAClientCertificateAdmitsANodeAndIsHiddenFromItsTasks(t *testing.T) {
	t.Parallel()
	dir := certificates(t)
	s := serverWith(
		t,
		fmt.Sprintf(
			"jetstream { store_dir: here }\nallow_non_tls: true\ntls { cert_file: %q, key_file: %q, ca_file: %q, "+
				"verify: true }",
			dir+"/server.pem", dir+"/server.key", dir+"/ca.pem"),
	)
	r := newRig(t, s,
		script(fmt.Sprintf(`call read {"path":"%s/server.key"}`, dir), "when is a credential store\nsay Refused."))
	r.expect("smith fleet ls --ca "+dir+"/ca.pem", 1, "cannot connect")
	r.node("a", fmt.Sprintf("--ca %s/ca.pem --nats-cert %[1]s/server.pem --nats-key %[1]s/server.key", dir))
	r.expect(`smith fleet submit --repo "$REPO" --wait x`, 0, "Refused.")
}

// certificates makes a folder of them as the manual does.
func certificates(t testing.TB, alsoFor ...string) (dir string) {
	need(t, "git", "openssl")
	names := "IP:" + strings.Join(append(alsoFor, "127.0.0.1"), ",IP:")
	certify := exec.Command("bash",
		"-ec", strings.ReplaceAll(testdocs.Example(t, "fleet.md", "openssl req"), "DNS:nats1", names))
	certify.Dir = t.TempDir()
	if output, err := certify.CombinedOutput(); err != nil {
		t.Skipf("this needs OpenSSL 3: %s", output)
	}
	return certify.Dir
}
