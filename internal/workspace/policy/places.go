package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// kind says why a place is treated as it is. If two have the same path, the greater wins.
type kind int

const (
	outside      kind = iota // readable; writing is asked
	temporary                // temp directories and build caches
	project                  // the project, and the git data of its worktree
	linkedPlugin             // a plugin that runs from where it is being written
	gitControl               // what git would run, or obey, outside the sandbox
	smithSetup               // smith's configuration and caches
	sockets                  // where the machine's services listen
	credential               // other programs' keys
	smithSecret              // smith's keys and records
)

func (k kind) grantable() bool { return k != smithSetup && k != smithSecret }

func (k kind) decide(access Access) (Verdict, string) {
	switch {
	case k == smithSecret:
		return Deny, "holds smith's own keys or records"
	case k == credential:
		return Deny, "is a credential store"
	case k == sockets:
		return Deny, "belongs to the machine's running processes"
	case access == Read || k == temporary || k == project:
		return Allow, ""
	case k == smithSetup:
		return Deny, "is part of smith's own setup, which only the user may change"
	case k == linkedPlugin:
		return Ask, "is part of a linked plugin, whose code runs with that plugin's capabilities"
	case k == gitControl:
		return Ask, "is git's own, and can make git run programs outside the sandbox"
	}
	return Ask, "is outside the project"
}

type place struct {
	path string
	kind kind
	// user is the program whose cache this is.
	user string
	// variable moves that cache.
	variable string
	// link marks a symlink among sockets that leads to programs.
	link bool
	// absent marks a git file that a command must not create.
	absent bool
	// movable marks a git file that is [GitMovable].
	movable bool
}

// guard is the widest path whose grant opens the place.
func (at place) guard() string {
	if dir, ok := gitDirOf(at.path); ok && at.kind == gitControl {
		return dir
	}
	return at.path
}

// deepest returns the place that decides for path: best, or one of places.
func deepest(best place, places []place, path string) place {
	for i := range places {
		at := &places[i]
		if len(at.path) < len(best.path) || len(at.path) == len(best.path) && at.kind <= best.kind {
			continue
		}
		if Within(path, at.path) {
			best = *at
		}
	}
	return best
}

// credentialStores are under the home directory.
const credentialStores = `.ssh .gnupg .aws .azure .kube .oci .docker/config.json .docker/run
	.netrc .git-credentials .npmrc .pypirc .pgpass .vault-token .password-store
	.cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
	.cache/huggingface/token .local/share/keyrings .local/share/opencode/auth.json .mozilla
	.pi/agent/auth.json .codex/auth.json .claude/.credentials.json .gemini/oauth_creds.json
	Library/Keychains Library/Cookies Library/Safari`

// browserProfiles are under ~/Library/Application Support.
const browserProfiles = `Google/Chrome|Chromium|Firefox|BraveSoftware|Microsoft Edge|Arc|Vivaldi`

// configCredentials are under the XDG configuration directory.
const configCredentials = `gcloud gh glab-cli doctl op rclone git/credentials github-copilot google-chrome chromium`

func (p *Policy) findPlaces() []place {
	var places []place
	add := func(k kind, paths ...string) {
		for _, path := range paths {
			if filepath.IsAbs(path) {
				places = append(places, place{path: realPath(path), kind: k})
			}
		}
	}
	add(temporary, "/tmp", "/var/tmp")
	if temp := p.temp(); !p.holdsHome(temp) {
		add(temporary, temp)
	}
	if !p.holdsHome(p.config.Root) {
		add(project, p.config.Root)
	}
	// The home directory may lie in a temp directory, and resolv.conf under /run.
	add(outside, p.home, "/etc/resolv.conf", "/run/current-system", "/run/media")
	if p.config.Origin != p.config.Root {
		add(outside, p.config.Origin)
	}
	add(sockets, "/run", "/var/run", "/proc", "/dev", "/tmp/.X11-unix", p.Getenv("XDG_RUNTIME_DIR"),
		filepath.Join(cmp.Or(p.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-"+strconv.Itoa(os.Getuid())))
	add(credential, "/etc/shadow", "/etc/gshadow", p.Getenv("SSH_AUTH_SOCK"), p.Getenv("KUBECONFIG"),
		p.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), p.Getenv("AWS_SHARED_CREDENTIALS_FILE"))
	for _, path := range p.config.Hidden {
		resolved, _ := p.Resolve(path)
		add(credential, resolved)
	}
	add(smithSetup, p.config.Fixed...)
	add(smithSecret, p.config.Sealed...)
	if p.home == "" {
		return p.completePlaces(places)
	}
	configHome := p.envPath("XDG_CONFIG_HOME", p.home, ".config")
	add(gitControl, p.home+"/.gitconfig", configHome+"/git")
	for name := range strings.FieldsSeq(credentialStores) {
		add(credential, p.home+"/"+name)
	}
	for name := range strings.FieldsSeq(configCredentials) {
		add(credential, configHome+"/"+name)
	}
	for name := range strings.SplitSeq(browserProfiles, "|") {
		if runtime.GOOS == "darwin" {
			add(credential, p.home+"/Library/Application Support/"+name)
		}
	}
	return p.completePlaces(append(places, p.buildCaches(places)...))
}

// completePlaces adds the places that follow from the others.
func (p *Policy) completePlaces(known []place) []place {
	return slices.Concat(known, aliasPlaces(known), p.programPlaces(known))
}

// envPath is the path in a variable, or else the joined fallback.
func (p *Policy) envPath(name string, fallback ...string) string {
	if path := p.Getenv(name); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(fallback...)
}
