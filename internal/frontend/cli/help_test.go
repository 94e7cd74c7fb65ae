package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestTheManualHasEveryFlagAndCommand(t *testing.T) {
	page, err := os.ReadFile("../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	var wanted []string
	for _, name := range commandNames() {
		wanted = append(wanted, "`smith "+name)
	}
	new(invocation).agentFlags().all.VisitAll(func(flag *pflag.Flag) { wanted = append(wanted, "`--"+flag.Name) })
	for _, name := range wanted {
		if !strings.Contains(string(page), name) {
			t.Errorf("docs/cli.md lacks %s`", name)
		}
	}
}
