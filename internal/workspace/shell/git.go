package shell

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// withoutUsersOwn leaves out each config.worktree of a repository whose config
// has been saved since a command began. No command can do that, so the user has
// been at work, as with git sparse-checkout while a server runs.
func withoutUsersOwn(absent []string, began time.Time) []string {
	return slices.DeleteFunc(slices.Clone(absent), func(path string) bool {
		dir, name := filepath.Dir(path), filepath.Base(path)
		if name != "config.worktree" {
			return false
		}
		if filepath.Base(filepath.Dir(dir)) == "worktrees" {
			dir = filepath.Dir(filepath.Dir(dir))
		}
		config, err := os.Lstat(dir + "/config")
		return err == nil && config.ModTime().After(began)
	})
}

// disarmer shows the files that it moves to the command's observer, if there is one, so that undo takes that back too.
type disarmer struct{ observer monitor.Observer }

// disarm deals with the git files that have appeared during a command,
// before git outside the sandbox can obey them. It deletes nothing.
func (d disarmer) disarm(absent []string) (denials []Denial) {
	for _, path := range absent {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if info.IsDir() && filepath.Base(path) == ".git" {
			denials = append(denials, d.disarmRepository(path)...)
		} else {
			denials = append(denials, d.setAside(path))
		}
	}
	return denials
}

func (d disarmer) setAside(path string) Denial {
	aside := path + ".denied-" + rand.Text()[:6]
	outcome := "it was renamed to " + filepath.Base(aside)
	if d.observer != nil {
		_ = d.observer.Changing(new(monitor.Call), monitor.Change{Kind: monitor.Move, Path: path, To: aside})
	}
	if err := os.Rename(path, aside); err != nil {
		outcome = "tell the user, since it could not be moved away: " + err.Error()
	}
	return Denial{path + " can make git run programs outside the sandbox; " + outcome, policy.Rule("write:" + path)}
}

// harmlessSetting fits the lines that git init, git clone and git remote add write.
const harmlessSetting = `(?i)^\s*(?:\[(?:core|user|extensions|remote "[\w./-]+"|branch "[\w./-]+")\]|` +
	`(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|` +
	`objectformat|refstorage|name|email|url|fetch|remote|merge) *=[^\\\r]*)?\s*$`

// disarmRepository leaves a new repository its history, and nothing that runs a program.
func (d disarmer) disarmRepository(dir string) []Denial {
	armed := append([]string{dir + "/commondir", dir + "/config.worktree", dir + "/modules"}, hooksIn(dir+"/hooks")...)
	denials := append(d.disarm(armed), d.disarmConfig(dir+"/config")...)
	for i := range denials {
		denials[i].Rule = policy.Rule("write:" + dir)
	}
	return denials
}

// hooksIn lists a directory's hooks. Anything but a plain directory counts as one itself.
func hooksIn(dir string) (hooks []string) {
	entries, err := os.ReadDir(dir)
	if info, _ := files.Stat(dir); err != nil || info.Type != "directory" {
		return []string{dir}
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".sample" {
			hooks = append(hooks, dir+"/"+entry.Name())
		}
	}
	return hooks
}

func (d disarmer) disarmConfig(path string) []Denial {
	kept := harmlessLines(files.Head(path, limits.GitFileBytes))
	if info, err := files.Stat(path); err != nil || info.Type == "file" && info.Size == int64(len(kept)) {
		return nil
	}
	content := func(w io.Writer) error { _, err := w.Write(kept); return err }
	err := files.Stage(path, files.Node{Mode: syscall.S_IFREG | 0o644, Content: content}, true)
	defer files.RemoveStaged(path)
	denial := d.setAside(path)
	if err == nil && files.Install(path, false) == nil {
		denial.Reason += ", and a copy with only its plain settings took its place"
	}
	return []Denial{denial}
}

func harmlessLines(config string) (kept []byte) {
	harmless, inHarmlessSection := regexp.MustCompile(harmlessSetting), false
	for line := range strings.Lines(config) {
		fits := harmless.MatchString(line)
		if strings.HasPrefix(strings.TrimSpace(line), "[") {
			inHarmlessSection = fits
		}
		if fits && inHarmlessSection {
			kept = append(kept, line...)
		}
	}
	return kept
}
