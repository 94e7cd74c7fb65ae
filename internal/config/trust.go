package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The folders in which a project keeps its own configuration.
const (
	smithFolder = ".smith"
	piFolder    = ".pi"
	// skillsFolder may be in any directory of the project.
	skillsFolder = ".agents/skills"
)

// Trust is the state of a project's own configuration. Only Trusted lets
// any of it be read.
type Trust string

const (
	// NothingToTrust is a project with no configuration of its own.
	NothingToTrust Trust = "none"
	// Undecided is a project on which the user has not decided.
	Undecided Trust = "undecided"
	// Changed is a project whose configuration is not what the user trusted.
	Changed Trust = "changed"
	// Refused is a project that the user has chosen to skip.
	Refused Trust = "refused"
	// Trusted is a project whose configuration is in effect.
	Trusted Trust = "trusted"
)

// decision is what trust.json holds for one project.
type decision struct {
	Trusted bool   `json:"trusted"`
	Hash    string `json:"hash,omitempty"`
	// Skills has a hash for each .agents/skills, since which are in effect
	// depends on the working directory.
	Skills map[string]string `json:"skills,omitempty"`
	// Others has a hash for each [OtherFile].
	Others map[string]string `json:"others,omitempty"`
	// Rules holds the settings that only restrict, each with its value in every
	// file, and Guards the names of the guard plugins. They are remembered so
	// that no change to the project's files can loosen anything.
	Rules  map[string][]any `json:"rules,omitempty"`
	Guards []string         `json:"guards,omitempty"`
}

// ExpiredGuards names the plugins that guarded the project when it was trusted,
// if a change to its files has ended that trust.
func (c *Config) ExpiredGuards() []string { return c.expiredGuards }

// trustPath is the file of the user's decisions, which no project holds.
func (c *Config) trustPath() string { return filepath.Join(c.ConfigDir, "trust.json") }

// ProjectFiles lists what is at the top of the project's .smith/, .pi/ and .agents/skills/,
// and then its [Config.OtherFiles], relative to the project, trusted or not. A folder's name ends in a slash.
func (c *Config) ProjectFiles() []string {
	names := c.ownFiles()
	for _, file := range c.OtherFiles() {
		if filepath.Ext(file.Name) == "" {
			file.Name += "/"
		}
		names = append(names, file.Name)
	}
	return names
}

func (c *Config) ownFiles() []string {
	var names []string
	for _, folder := range append(c.projectFolders(), c.sharedSkills()...) {
		entries, _ := os.ReadDir(filepath.Join(c.Origin, folder)) // what cannot be listed is not loaded
		for _, entry := range entries {
			name := folder + "/" + entry.Name()
			if entry.IsDir() {
				name += "/"
			}
			names = append(names, name)
		}
	}
	return names
}

func (c *Config) projectFolders() []string {
	if c.Origin == c.Home {
		return []string{smithFolder} // ~/.pi is Pi's own, not a project's
	}
	return []string{smithFolder, piFolder}
}

// decideTrust sets c.Trust, and says what is skipped.
func (c *Config) decideTrust() error {
	if stray := filepath.Join(c.Dir, smithFolder); c.Dir != c.Project && exists(stray) {
		c.Warn("skipped %s: a project's configuration belongs at its root, %s", stray, c.Origin)
	}
	var decisions map[string]decision
	if c.trustFlag == nil {
		if err := ReadJSON(c.trustPath(), &decisions); err != nil && !isNotExist(err) {
			return err
		}
	}
	saved, decided := decisions[c.Origin]
	files := c.ownFiles()
	var err error
	switch {
	case len(files) == 0 && len(saved.Rules) == 0 && len(saved.Guards) == 0:
		c.Trust = NothingToTrust
	case c.trustFlag != nil && *c.trustFlag, saved.Trusted && c.unchanged(saved):
		c.Trust = Trusted
	case saved.Trusted:
		c.Trust = Changed
		err = c.keepRestrictions(saved)
	case c.trustFlag != nil, decided:
		c.Trust = Refused
	default:
		c.Trust = c.defaultTrust()
	}
	c.warnAboutSkipped(files)
	c.decideOthers(saved, decided)
	return err
}

// keepRestrictions keeps in effect what a project did for safety when it was last trusted.
func (c *Config) keepRestrictions(expired decision) error {
	c.expiredGuards = expired.Guards
	for _, name := range slices.Sorted(maps.Keys(expired.Rules)) {
		section, key, _ := strings.Cut(name, ".")
		for _, rules := range expired.Rules[name] {
			if err := c.addOverrides(map[string]any{section: map[string]any{key: rules}}); err != nil {
				return err
			}
		}
	}
	return nil
}

const trustAdvice = "look it over, then run `smith trust` (or pass -a for one run)"

func (c *Config) warnAboutSkipped(files []string) {
	const maxNamed = 5
	if len(files) > maxNamed+1 {
		files = append(files[:maxNamed], fmt.Sprintf("%d more", len(files)-maxNamed))
	}
	switch {
	case c.Trust == Undecided:
		c.Warn("skipped %s: this project's configuration is not trusted; %s", strings.Join(files, ", "), trustAdvice)
	case c.Trust == Changed && len(files) == 0:
		c.Warn("this project's configuration is gone, but its restrictions hold until you run `smith trust`")
	case c.Trust == Changed:
		c.Warn("skipped %s: this project's configuration has changed since you trusted it; %s",
			strings.Join(files, ", "), trustAdvice)
	}
}

// defaultTrust is the state of a project on which the user has not decided.
func (c *Config) defaultTrust() Trust {
	switch c.Settings.DefaultProjectTrust {
	case "always":
		return Trusted
	case "never":
		return Refused
	}
	return Undecided
}

// SaveTrust records the user's decision on the project's configuration as it
// is now, with the names of its guard plugins. It takes effect at the next load.
func (c *Config) SaveTrust(trusted bool, guards ...string) error {
	if err := c.forgetRestrictions(); err != nil {
		return err
	}
	if !trusted {
		return UpdateJSON(c.trustPath(), 0o600, func(doc *Document) error { return doc.Set(decision{}, c.Origin) })
	}
	now, err := c.fingerprint()
	if err == nil {
		now.Rules, err = c.projectRules()
	}
	if err != nil {
		return fmt.Errorf("cannot trust %s: %w", c.Origin, err)
	}
	now.Trusted = true
	now.Guards = guards
	var leftOut error
	err = UpdateJSON(c.trustPath(), 0o600, func(doc *Document) error {
		var earlier map[string]decision
		if err := doc.Decode(&earlier); err != nil {
			return err
		}
		// Skills that were trusted from another working directory stay so.
		for folder, hash := range earlier[c.Origin].Skills {
			if now.Skills[folder] == "" {
				now.Skills[folder] = hash
			}
		}
		now.Others, leftOut = c.hashOthers(earlier[c.Origin].Others)
		return doc.Set(now, c.Origin)
	})
	return errors.Join(err, leftOut)
}

// projectRules reads those of the project's settings that only restrict.
func (c *Config) projectRules() (map[string][]any, error) {
	project := &Config{Origin: c.Origin, Home: c.Home, table: c.table}
	if err := project.addProjectSettings(); err != nil {
		return nil, err
	}
	rules := map[string][]any{}
	for _, s := range c.table {
		if lists := project.Values(s.Name); s.restricts && len(lists) > 0 {
			rules[s.Name] = lists
		}
	}
	return rules, nil
}

// ForgetTrust removes the user's decision on the project.
func (c *Config) ForgetTrust() error {
	if err := c.forgetRestrictions(); err != nil {
		return err
	}
	return UpdateJSON(c.trustPath(), 0o600, func(doc *Document) error {
		doc.Delete(c.Origin)
		return nil
	})
}
