package gateway_test

import (
	"os"
	"testing"
)

// client is a real program, with a line that succeeds in silence if it gets what it wants from registry.test.
type client struct{ program, line string }

func TestEverydayClients(t *testing.T) {
	tryClients(t, []client{
		{"curl", "curl -fsS --cacert $CA https://registry.test/large | wc -c | grep -qx 4194304"},
		{"node", `NODE_EXTRA_CA_CERTS=$CA node -e 'const get = () => fetch("https://registry.test/hello").then(r => r.text())
			Promise.all([get(), get(), get(), require("dns").promises.resolve4("registry.test")])
			.then(all => process.exit(all[2] == "hello\n" ? 0 : 1))'`},
		{"pip", "pip download -q --disable-pip-version-check --no-cache-dir --cert $CA " +
			"-i https://registry.test/simple demo"},
	})
}

// tryClients runs each client with nobody to ask, and then with a user who allows its host.
func tryClients(t *testing.T, clients []client) {
	inEachSandbox(t, func(b *box) {
		home, _ := os.UserHomeDir() // where version managers keep the programs
		b.open("RUSTUP_HOME="+home+"/.rustup", "PYENV_ROOT="+home+"/.pyenv")
		for _, c := range clients {
			b.Run(c.program, func(t *testing.T) {
				b := *b
				b.T = t
				b.need(c.program)
				line := "cd $(mktemp -d) || exit; " + c.line
				b.denied(line, "net:registry.test")
				b.prints(line, "", "net:registry.test")
			})
		}
	})
}
