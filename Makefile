.PHONY: build dist test test-live test-clients test-rust lint generate bench

# smith is one static binary. Checking it as it is built also shares the build cache.
build dist lint generate bench: export CGO_ENABLED = 0

BUILD = go build -trimpath -buildvcs=true -ldflags='-s -w'
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# The manual, and all that it links to or tells its reader to copy.
MANUAL = LICENSE ':(glob)*.md' docs examples wit/smith-plugin.wit cmd/smith/testdata/README.md ':!docs/*.go' ':!*_test.go'
VERSION = $(shell git describe --tags --always --dirty)

build:
	$(BUILD) -o smith ./cmd/smith

# git archive takes every time from the commit and no owner from the machine, so
# one commit and one version of Go always give the same bytes.
dist: build
	rm -rf dist && mkdir -p dist/parts
	./smith completion bash >dist/parts/smith.bash
	./smith completion zsh >dist/parts/_smith
	./smith completion fish >dist/parts/smith.fish
	set -e; for platform in $(PLATFORMS); do \
		name=smith-$(VERSION)-$$platform; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/parts/smith ./cmd/smith; \
		git -c tar.umask=022 archive -o dist/$$name.tar.gz --prefix=$$name/completions/ \
			--add-file=dist/parts/smith.bash --add-file=dist/parts/_smith --add-file=dist/parts/smith.fish \
			--prefix=$$name/ --add-file=dist/parts/smith HEAD -- $(MANUAL); \
	done
	rm -r dist/parts
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz >SHA256SUMS

# On macOS the usual temp folder lies behind a symlink, and its path is too long for the tests' sockets.
test:
	$(if $(filter Darwin,$(shell uname)),TMPDIR=/private/tmp )go test ./...

# Installs real servers and a model, and needs micromamba and Python; see docs/provider-tests.md.
# Pi takes part if .ci/run has installed it. RUN picks tests, and ARTIFACTS is a folder to keep the traffic in.
RUN = $(if $(SMITH_LIVE_MODEL),Hosted,Ollama|LlamaCpp|Until)
test-live: export SMITH = $(CURDIR)/smith
test-live: export SMITH_TEST_NPM ?= $(wildcard $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/smith-ci/npm)
test-live: build
	go test -tags=live -v -count=1 -timeout=0 -run='$(RUN)' \
		$(if $(ARTIFACTS),-artifacts -outputdir='$(abspath $(ARTIFACTS))') ./internal/testing/live

# Needs npm, uv, cargo, Maven, psql and git, and no network.
test-clients:
	go test -tags=live -v -count=1 -timeout=0 ./internal/workspace/gateway

# Needs cargo with the target wasm32-unknown-unknown, and downloads the crate wit-bindgen.
test-rust:
	go test -tags=live -count=1 -timeout=0 -run TestRust ./cmd/smith

# Needs golangci-lint, which includes go vet, lua-language-server, actionlint, ruff, mypy, eslint and tsc; .ci/run
# installs them. Those that use every core come last, since in CI the end of this outlasts the tests.
lint: export SMITH_TEST_NPM ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/smith-ci/npm
lint: SMITH_TEST_HARBOR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/smith-ci/harbor
lint:
	actionlint .github/workflows/*.yml examples/ci/*.yml
	@# The linters see only imports and calls, not a go statement.
	@! grep -rnE --include='*.go' --exclude='*_test.go' '^[[:space:]]*go [[:alpha:]]' internal/core/kernel internal/core/agent
	lua-language-server --check=. --checklevel=Warning
	PATH="$$SMITH_TEST_NPM/env/bin:$$SMITH_TEST_NPM/node_modules/.bin:$$PATH" && \
		eslint --max-warnings=0 internal/frontend/web internal/transcript/export && tsc
	cd examples/harbor && PATH="$(SMITH_TEST_HARBOR)/bin:$$PATH" && ruff check --no-cache && ruff format --check --no-cache && \
		mypy --cache-dir="$(SMITH_TEST_HARBOR)/mypy-cache" .
	GOOS=wasip1 GOARCH=wasm GOFLAGS= go vet ./wit/guest ./examples/plugins/wordcount
	golangci-lint run ./...
	@# Nothing runs this code, so optimising it would only take time.
	GOOS=darwin GOARCH=arm64 go vet -gcflags='all=-N -l -dwarf=false' ./...

generate:
	go generate ./...

# Each case is repeated for a fifth of a second, so the long ones run once.
bench:
	go test -run='^$$' -bench=. -benchmem -benchtime=200ms ./...
