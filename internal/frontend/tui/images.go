package tui

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/llm"
)

func isImage(c *config.Config, path string) bool {
	if !slices.Contains(
		[]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}, strings.ToLower(filepath.Ext(path)),
	) {
		return false
	}
	info, err := os.Stat(c.Path(path))
	return err == nil && info.Mode().IsRegular()
}

func readImage(c *config.Config, path string) (image llm.Block, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot attach %s: %w", path, err)
		}
	}()
	resolved, err := filepath.EvalSymlinks(c.Path(path))
	if err != nil {
		return image, err
	}
	data, err := files.Read(resolved)
	if err != nil {
		return image, err
	}
	return files.ImageBlock(data)
}

func sameImage(a, b llm.Block) bool { return bytes.Equal(a.Data, b.Data) }

// withNamedImages adds the images that a prompt names.
func withNamedImages(c *config.Config, text string, images []llm.Block) ([]llm.Block, error) {
	for rest := text; rest != ""; {
		var path string
		path, rest = cutPath(rest)
		if !isImage(c, path) {
			continue
		}
		image, err := readImage(c, path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(images, func(other llm.Block) bool { return sameImage(image, other) }) {
			images = append(images, image)
		}
	}
	return images, nil
}

// cutPath cuts the first word off a text, and returns the path that it names,
// if any: after an @, or from the root or home.
func cutPath(text string) (path, rest string) {
	word := text
	if end := strings.IndexAny(text, " \t\n"); end >= 0 {
		word, rest = text[:end], text[end+1:]
	}
	switch {
	case strings.HasPrefix(word, `@"`): // It may run on past the word.
		path, _, _ = strings.Cut(text[len(`@"`):], `"`)
	case strings.HasPrefix(word, "@"):
		path = word[1:]
	case filepath.IsAbs(word), strings.HasPrefix(word, "~/"):
		path = word
	}
	return strings.TrimRight(path, ".,;:?!)"), rest
}

// droppedPath reads a paste as a terminal writes a file that is dropped on it: quoted, escaped or as a URL.
func droppedPath(pasted string) string {
	unquoted := strings.Trim(strings.TrimSpace(pasted), `'"`)
	return strings.TrimPrefix(strings.ReplaceAll(unquoted, `\ `, " "), "file://")
}
