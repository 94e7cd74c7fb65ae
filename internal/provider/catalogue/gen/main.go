// Gen writes the catalogue's pages from one version of catwalk. It reads the
// module's archive and compiles none of it, so catwalk may need a newer Go.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"smith.example/smith/internal/provider/catalogue"
)

// To ship a newer catalogue, change these and run `make generate`.
const (
	module   = "charm.land/catwalk@v0.52.86"
	checksum = "h1:NEP2RXZWj8amSaywrhf2TGWPxHEKCxSdJZdnATGFQ4A="
)

func main() {
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	path, date, err := download()
	if err != nil {
		return err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	license, err := fs.ReadFile(archive, module+"/LICENSE")
	if err != nil {
		return err
	}
	notice := "Generated from " + module + " by `make generate`; do not edit.\n\n"
	files := map[string][]byte{
		"DATE":   []byte(date.Format(time.RFC3339) + "\n"),
		"NOTICE": append([]byte(notice), license...),
	}
	configs, _ := fs.Glob(archive, module+"/internal/providers/configs/*.json") // the pattern is valid
	for _, name := range configs {
		var source catalogue.Source
		text, err := fs.ReadFile(archive, name)
		if err := errors.Join(err, json.Unmarshal(text, &source)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if strings.HasPrefix(source.APIKey, "$") { // the others sign requests, or log in through a browser
			provider, models := source.Page()
			files[provider+".json"] = encode(models)
		}
	}
	old, _ := filepath.Glob(filepath.Join(dir, "*.json")) // the pattern is valid
	for _, name := range old {
		if files[filepath.Base(name)] == nil {
			err = errors.Join(err, os.Remove(name))
		}
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}
	return err
}

// download returns the module's archive, and the time of its version.
func download() (string, time.Time, error) {
	command := exec.Command("go", "mod", "download", "-json", module)
	command.Dir, command.Stderr = os.TempDir(), os.Stderr // outside our module, whose go.sum must not change
	command.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	output, failed := command.Output() // it also fails for a module that needs a newer Go, once it has the archive
	var found struct{ Zip, Info, Sum, Error string }
	if json.Unmarshal(output, &found) != nil || found.Zip == "" {
		return "", time.Time{}, fmt.Errorf("downloading %s: %s: %w", module, found.Error, failed)
	}
	if found.Sum != checksum {
		return "", time.Time{}, fmt.Errorf("%s has the checksum %s, not %s", module, found.Sum, checksum)
	}
	var info struct{ Time time.Time }
	text, err := os.ReadFile(found.Info)
	err = errors.Join(err, json.Unmarshal(text, &info))
	return found.Zip, info.Time.UTC(), err
}

// encode puts each model on a line of its own, so that a change reads well as a diff.
func encode(models []catalogue.Model) []byte {
	lines := make([][]byte, len(models))
	for i := range models {
		lines[i], _ = json.Marshal(&models[i]) // plain fields always encode
	}
	return fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n")))
}
