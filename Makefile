.PHONY: build test lint generate bench

# smith is one static binary. Checking it as it is built also shares the build cache.
build lint generate: export CGO_ENABLED = 0

build:
	go build -trimpath -ldflags='-s -w' -o smith ./cmd/smith

test:
	go test ./...

# Needs golangci-lint and lua-language-server; .ci/run installs them.
lint:
	golangci-lint run ./...
	go vet ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=wasip1 GOARCH=wasm go vet ./wit/guest ./examples/plugins/wordcount
	@# The linters see only imports and calls, not a go statement.
	@! grep -rnE --include='*.go' --exclude='*_test.go' '^[[:space:]]*go [[:alpha:]]' internal/kernel internal/agent
	lua-language-server --check=. --checklevel=Warning

generate:
	go generate ./...

bench:
	go test -run='^$$' -bench=. -benchmem ./...
