package claude

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/resource"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// InstructionFile is a file of instructions for the model.
type InstructionFile struct {
	Path     string `json:"path" doc:"Absolute."`
	Scope    string `json:"scope,omitempty" doc:"The files that it is for, such as: under /project/docs/."`
	Imported bool   `json:"imported,omitzero" doc:"Another file names it with @."`
	Linked   bool   `json:"linked,omitzero" doc:"It is in the project, and a symbolic link leads from it to another file."`
}

// FoundInstructions is the outcome of a search for instructions.
type FoundInstructions struct {
	Found    []InstructionFile `json:"found" doc:"Weakest first. A file's imports follow it."`
	Problems []string          `json:"problems" doc:"What was skipped and why, a line each."`
	// Unused are the files that give way to another, or wait for a path that they apply to.
	Unused []Finding `json:"-"`
}

const (
	maxImportDepth = 4
	// importBytes is how much of a file is searched for imports: all that the model gets of it.
	importBytes = 32 << 10
	// The first of these that a folder has is its main file.
	instructionNames = "AGENTS.override.md AGENTS.md AGENTS.MD CLAUDE.md CLAUDE.MD"
)

type search struct {
	FoundInstructions
	config  *config.Config
	allowed func(path string) error
	seen    map[string]bool
}

// Instructions lists the files for the system prompt or, given a resolved path, the further ones that apply to it.
// It reads none that allowed refuses.
func Instructions(c *config.Config, target string, allowed func(path string) error) FoundInstructions {
	s := &search{config: c, allowed: allowed, seen: map[string]bool{}}
	if target != "" {
		for _, dir := range ancestors(target) {
			if policy.Within(dir, c.Project) && !policy.Within(c.Dir, dir) {
				s.folder(dir, "under "+dir+"/")
				s.rules(filepath.Join(dir, ".claude"), dir, target, "under "+dir+"/")
			}
		}
	} else {
		for _, dir := range []string{c.OtherDir(config.Codex), c.OtherDir(config.Claude), c.ConfigDir} {
			if dir != "" {
				s.first(dir, "")
			}
		}
	}
	if dir := c.OtherDir(config.Claude); dir != "" {
		s.rules(dir, c.Project, target, "")
	}
	for _, dir := range ancestors(c.Dir) {
		if target == "" {
			s.folder(dir, "")
		}
		if policy.Within(dir, c.Project) {
			s.rules(filepath.Join(dir, ".claude"), dir, target, "")
		}
	}
	return s.FoundInstructions
}

// ancestors lists the folders from the root down to a path, and the path.
func ancestors(path string) []string {
	if parent := filepath.Dir(path); parent != path {
		return append(ancestors(parent), path)
	}
	return []string{path}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (s *search) folder(dir, scope string) {
	s.first(dir, scope)
	for _, name := range []string{".claude/CLAUDE.md", "CLAUDE.local.md"} {
		if path := filepath.Join(dir, name); s.config.Settings.OtherAgents && isFile(path) && s.allowed(path) == nil {
			s.add(InstructionFile{Path: path, Scope: scope}, nil)
		}
	}
}

// first adds a folder's main file, and a CLAUDE.md beside it unless that is a copy.
func (s *search) first(dir, scope string) {
	for name := range strings.FieldsSeq(instructionNames) {
		path := filepath.Join(dir, name)
		if !isFile(path) || s.allowed(path) != nil {
			continue
		}
		s.add(InstructionFile{Path: path, Scope: scope}, nil)
		other := filepath.Join(dir, "CLAUDE.md")
		switch {
		case strings.EqualFold(name, "CLAUDE.md") || !s.config.Settings.OtherAgents:
		case !isFile(other) || s.allowed(other) != nil:
		case name == "AGENTS.override.md":
			s.Unused = append(s.Unused, Finding{Path: other, Skipped: name + " takes its place"})
		case repeats(files.Head(other, importBytes), files.Head(path, importBytes)):
			s.Unused = append(s.Unused, Finding{Path: other, Skipped: "it only repeats " + name})
		default:
			s.add(InstructionFile{Path: other, Scope: scope}, nil)
		}
		return
	}
}

// repeats reports whether every line of a text, but for a title, is in the original.
func repeats(text, original string) bool {
	known := map[string]bool{"": true}
	for line := range strings.Lines(original) {
		known[strings.TrimSpace(line)] = true
	}
	if strings.HasPrefix(text, "# ") && strings.HasPrefix(original, "# ") {
		_, text, _ = strings.Cut(text, "\n")
	}
	for line := range strings.Lines(text) {
		if !known[strings.TrimSpace(line)] {
			return false
		}
	}
	return true
}

// add takes a file and its imports. The chain holds the files through which it was imported.
func (s *search) add(file InstructionFile, chain []string) {
	resolved, _ := filepath.EvalSymlinks(file.Path) // it has just been seen
	if slices.Contains(chain, resolved) {
		s.problem("%s imports %s, which leads back to it; remove one import", chain[len(chain)-1], file.Path)
	}
	if s.seen[resolved] || len(s.seen) >= limits.ResourcePaths {
		return
	}
	s.seen[resolved] = true
	file.Linked = resolved != file.Path && policy.Within(file.Path, s.config.Project)
	s.Found = append(s.Found, file)
	text := files.Head(resolved, importBytes)
	if decoded, err := config.DecodeText(resolved, []byte(text)); err == nil {
		text = decoded
	}
	for _, name := range Imports(text) {
		path := filepath.Join(filepath.Dir(resolved), name)
		if filepath.IsAbs(name) || strings.HasPrefix(name, "~/") {
			path = s.config.Path(name)
		}
		if !isFile(path) {
			// Most words after an @ are people, packages and decorators.
			if strings.EqualFold(filepath.Ext(name), ".md") || strings.ContainsAny(name[:1], ".~") {
				s.problem("%s imports %s, which is not a file", file.Path, name)
			}
		} else if err := s.allowed(path); err != nil {
			s.problem("%s imports %s, but %v", file.Path, name, err)
		} else if len(chain) >= maxImportDepth {
			s.problem("%s imports %s, but imports nest only %d deep", file.Path, name, maxImportDepth)
		} else {
			s.add(InstructionFile{Path: path, Scope: file.Scope, Imported: true}, append(slices.Clip(chain), resolved))
		}
	}
}

func (s *search) problem(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(s.Problems) < limits.Warnings && !slices.Contains(s.Problems, text) {
		s.Problems = append(s.Problems, text)
	}
}

// Imports lists the paths that Markdown names with @, outside code.
func Imports(text string) (paths []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	fence := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch opens := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"); {
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence != "":
		case opens:
			fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
		default:
			paths = append(paths, importsInLine(line)...)
		}
	}
	return paths
}

func importsInLine(line string) (paths []string) {
	for i, part := range strings.Split(strings.ReplaceAll(line, `\ `, "\x00"), "`") {
		if i%2 == 1 {
			continue
		}
		for word := range strings.FieldsSeq(part) {
			path, found := strings.CutPrefix(strings.TrimLeft(word, "(*_"), "@")
			path, _, _ = strings.Cut(path, "#")
			if path = strings.TrimRight(path, ".,;:!?)*_"); found && path != "" {
				paths = append(paths, strings.ReplaceAll(path, "\x00", " "))
			}
		}
	}
	return paths
}

// pathRule is a file under .claude/rules.
type pathRule struct {
	path  string
	globs []string
	err   error
}

// rules adds the rules of a folder whose globs, which start at base, fit the target. Those without globs are added for
// the system prompt, or if the folder has a scope.
func (s *search) rules(folder, base, target, scope string) {
	if !s.config.Settings.OtherAgents {
		return
	}
	all, _ := config.Keep(s.config, "rules in "+folder, func() ([]pathRule, error) {
		return s.readRules(filepath.Join(folder, "rules"), map[string]bool{}), nil
	})
	relative, _ := filepath.Rel(base, target)
	for _, rule := range all {
		fits := func(glob string) bool {
			if glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/"); !strings.Contains(glob, "/") {
				glob = "**/" + glob
			}
			return doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative)
		}
		matching := "that match " + strings.Join(rule.globs, ", ")
		switch {
		case rule.err != nil:
			s.problem("%v", rule.err)
		case len(rule.globs) == 0 && (target == "" || scope != ""):
			s.addRule(rule, scope)
		case target == "":
			s.Unused = append(s.Unused, Finding{Path: rule.path, Loaded: "instructions for the files " + matching})
		case policy.Within(target, base) && slices.ContainsFunc(rule.globs, fits):
			s.addRule(rule, matching)
		}
	}
}

// addRule checks the file again, since the list of rules is kept and the file may have been replaced.
func (s *search) addRule(rule pathRule, scope string) {
	if isFile(rule.path) && s.allowed(rule.path) == nil {
		s.add(InstructionFile{Path: rule.path, Scope: scope}, nil)
	}
}

func (s *search) readRules(dir string, visited map[string]bool) (rules []pathRule) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	if visited[resolved] || len(visited) >= limits.ResourcePaths {
		return nil
	}
	visited[resolved] = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.EqualFold(filepath.Ext(path), ".md") && isFile(path) {
			rule := pathRule{path: path, err: s.allowed(path)}
			if rule.err == nil {
				var file resource.Resource
				file, rule.err = resource.Read(path)
				rule.globs = globsOf(file.Fields["paths"])
			}
			rules = append(rules, rule)
		} else if entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
			rules = append(rules, s.readRules(path, visited)...)
		}
	}
	return rules
}

// globsOf reads a list of globs, or a text of them with commas between. Globs without quotes are often not YAML, and
// then come as the text of the list.
func globsOf(field any) (globs []string) {
	items, _ := field.([]any)
	for _, item := range items {
		globs = append(globs, globsOf(item)...)
	}
	text, _ := field.(string)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	depth := 0
	for glob := range strings.FieldsFuncSeq(strings.ReplaceAll(text, " - ", ","), func(r rune) bool {
		depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
		return r == ',' && depth == 0
	}) {
		if glob = strings.Trim(glob, ` "'`); glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}
