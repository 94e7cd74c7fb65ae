package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"smith.example/smith/internal/limits"
)

// unchanged reports whether the files that are in effect here are those that a decision was made on.
func (c *Config) unchanged(since decision) bool {
	now, err := c.fingerprint()
	if err != nil || now.Hash != since.Hash {
		return false
	}
	for folder, hash := range now.Skills {
		if since.Skills[folder] != hash {
			return false
		}
	}
	return true
}

// fingerprint returns a decision that has only the hashes of the files as they are now.
func (c *Config) fingerprint() (decision, error) {
	own, err := c.hashFolders(c.projectFolders()...)
	if err != nil {
		return decision{}, err
	}
	skills := map[string]string{}
	for _, folder := range c.sharedSkills() {
		if skills[folder], err = c.hashFolders(folder); err != nil {
			return decision{}, err
		}
	}
	return decision{Hash: own, Skills: skills}, nil
}

func (c *Config) hashFolders(folders ...string) (string, error) {
	h := treeHash{root: c.Origin, sum: sha256.New()}
	for _, folder := range folders {
		if err := h.add(folder); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(h.sum.Sum(nil)), nil
}

// treeHash hashes names and contents. It follows symbolic links, as loading
// does: a link's target is as much a part of the configuration as a file.
type treeHash struct {
	root    string
	sum     hash.Hash
	entries int
	bytes   int64
}

func (h *treeHash) add(name string) error {
	path := filepath.Join(h.root, name)
	info, err := os.Stat(path)
	if isNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	h.entries++
	h.bytes += info.Size()
	if h.entries > limits.TrustedEntries || h.bytes > limits.TrustedBytes {
		return fmt.Errorf("its configuration is over %d files or %d MiB; pass -a to trust it for one run",
			limits.TrustedEntries, limits.TrustedBytes>>20)
	}
	switch {
	case info.IsDir():
		entries, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := h.add(filepath.Join(name, entry.Name())); err != nil {
				return err
			}
		}
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		fmt.Fprintf(h.sum, "%q %d\n", name, info.Size())
		_, err = io.CopyN(h.sum, file, info.Size())
		return errors.Join(err, file.Close())
	}
	return nil
}
