package shell_test

import (
	"testing"

	"smith.example/smith/internal/workspace/shell"
)

func TestFindCheck(t *testing.T) {
	for want, lines := range map[[2]bool][]string{
		{true, true}: {
			"go test ./...", "cd a && CGO_ENABLED=0 go vet ./... 2>&1", "npm run test:unit", "uv run pytest -q", "make",
			"python3 -m unittest", "timeout 60 cargo clippy", "ls; (make -j 4 check)", "./run_tests.sh", "node --test",
			"set -o pipefail; go test | tail", "npx tsc --noEmit", "go build && go test && echo ok", "python test_a.py",
		},
		{true, false}: {
			"go test ./... | tail", "pytest || true", "make test; echo $?", "go vet; go test", "! go test", "go test &",
			"echo $(go test)",
		},
		{false, false}: {
			"echo go test", "test -f a", "cat test.py", "go run .", "make clean", "npm install jest", "pytest --version",
			"ruff format", "git checkout test", "go test 'unclosed", "", "$X test",
		},
	} {
		for _, line := range lines {
			if found, decides := shell.FindCheck(line); [2]bool{found, decides} != want {
				t.Errorf("%q: found %t, decides %t; want %v", line, found, decides, want)
			}
		}
	}
}
