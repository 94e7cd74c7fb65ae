package policy

import (
	"path/filepath"
	"runtime"
	"strings"
)

// cache is a folder of a build tool's. variable moves it, and is left out where the tool cannot start afresh offline.
type cache struct{ user, variable, path string }

func (p *Policy) knownCaches() []cache {
	xdg := p.envPath("XDG_CACHE_HOME", p.home, ".cache")
	native, data := xdg, p.envPath("XDG_DATA_HOME", p.home, ".local/share")
	if runtime.GOOS == "darwin" {
		native, data = p.home+"/Library/Caches", p.home+"/Library"
	}
	goPath, _, _ := strings.Cut(p.envPath("GOPATH", p.home, "go"), ":")
	cargo, gradle := p.envPath("CARGO_HOME", p.home, ".cargo"), p.envPath("GRADLE_USER_HOME", p.home, ".gradle")
	return []cache{
		{"go", "GOCACHE", native + "/go-build"},
		{"go", "", p.envPath("GOMODCACHE", goPath, "pkg/mod")},
		{"go", "", goPath + "/pkg/sumdb"},
		{"golangci-lint", "GOLANGCI_LINT_CACHE", native + "/golangci-lint"},
		{"staticcheck", "STATICCHECK_CACHE", native + "/staticcheck"},
		{"cargo", "", cargo + "/registry"},
		{"cargo", "", cargo + "/git"},
		{"npm", "npm_config_cache", p.home + "/.npm"},
		{"yarn", "", native + "/yarn"},
		{"yarn", "", p.home + "/.yarn/berry/cache"},
		{"pnpm", "", native + "/pnpm"},
		{"pnpm", "", data + "/pnpm/store"},
		{"bun", "", p.home + "/.bun/install/cache"},
		{"deno", "", native + "/deno"},
		{"pip", "PIP_CACHE_DIR", native + "/pip"},
		{"uv", "UV_CACHE_DIR", xdg + "/uv"},
		{"mvn", "", p.home + "/.m2/repository"},
		{"gradle", "", gradle + "/caches"},
		{"gradle", "", gradle + "/daemon"},
		{"gradle", "", gradle + "/native"},
		{"gradle", "", gradle + "/wrapper"},
		{"dotnet", "", p.home + "/.nuget/packages"},
		{"ccache", "CCACHE_DIR", native + "/ccache"},
		{"zig", "ZIG_GLOBAL_CACHE_DIR", xdg + "/zig"},
	}
}

// buildCaches leaves out the tools' bin directories and configuration, which run outside the sandbox. It also leaves
// out a cache in a place that is writable anyway, where a command could have put a symlink to anywhere.
func (p *Policy) buildCaches(known []place) (places []place) {
	for _, c := range p.knownCaches() {
		if c.variable != "" {
			c.path = p.envPath(c.variable, c.path)
		}
		at := place{path: realPath(c.path), kind: temporary, user: c.user, variable: c.variable}
		if deepest(place{}, known, filepath.Clean(c.path)).kind == outside && !p.holdsHome(at.path) {
			places = append(places, at)
		}
	}
	return places
}
