package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/llm"
)

// content is one part of a result or of a prompt's message.
type content struct {
	Type, Text, MIMEType string
	Data                 string
	URI, Name            string
	Resource             resource
}

type resource struct {
	MIMEType, Text, Blob string
}

// blocks turns content into what a model takes: one text of at most room bytes,
// and images. What does not fit, and other data, is saved to a file.
func (s *server) blocks(items []content, room int) (blocks []llm.Block) {
	var texts []string
	for _, item := range items {
		encoded, kind := item.Data, item.MIMEType
		if item.Type == "resource" {
			encoded, kind, item.Text = item.Resource.Blob, item.Resource.MIMEType, item.Resource.Text
		}
		if item.Type == "resource_link" {
			item.Text = fmt.Sprintf("[%s is a resource that %sresources reads: %s]",
				item.Name, toolPrefix(s.name), item.URI)
		}
		data, damage := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
		if damage != nil || item.Text == "" && len(data) == 0 && item.Type != "text" && item.Type != "resource" {
			texts = append(texts, fmt.Sprintf("[left out a part of the type %q, which cannot be read]", item.Type))
		} else if image, err := files.ImageBlock(data); err == nil {
			blocks = append(blocks, image)
		} else if len(data) > 0 {
			texts = append(texts, fmt.Sprintf("[%d bytes of %s%s]", len(data), cmp.Or(kind, "data"), s.save(data)))
		} else {
			texts = append(texts, item.Text)
		}
	}
	text := strings.Join(texts, "\n")
	if len(text) > room {
		text = s.pool.Mask(text)
	}
	if len(text) > room {
		text = fmt.Sprintf("%s\n[cut at %d of %d bytes%s]",
			strings.ToValidUTF8(text[:room], ""), room, len(text), s.save([]byte(text)))
	}
	if text == "" {
		return blocks
	}
	return append([]llm.Block{{Type: llm.Text, Text: text}}, blocks...)
}

func (s *server) save(data []byte) string {
	if utf8.Valid(data) {
		data = []byte(s.pool.Mask(string(data)))
	}
	if path := shell.Save(s.pool.OutputDir, data); path != "" {
		return ", saved in " + path
	}
	return ", which could not be saved"
}
