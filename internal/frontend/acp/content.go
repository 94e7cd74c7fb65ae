package acp

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// submission makes one prompt of the editor's blocks. A file is named where it
// was mentioned, and its text follows the user's words.
func submission(blocks []sdk.ContentBlock) (s session.Submission, err error) {
	var words, attached strings.Builder
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			words.WriteString(block.Text.Text)
		case block.ResourceLink != nil:
			words.WriteString(" " + place(block.ResourceLink.Uri) + " ")
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			words.WriteString(" " + place(file.Uri) + " ")
			fmt.Fprintf(&attached, "\n\n<file name=%q>\n%s\n</file>", place(file.Uri), file.Text)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			err = addImage(&s, block.Resource.Resource.BlobResourceContents.Blob)
		case block.Image != nil:
			err = addImage(&s, block.Image.Data)
		default:
			err = session.Errorf(session.ErrInvalid, "a prompt can hold only text, images and files")
		}
		if err != nil {
			return s, err
		}
	}
	s.Text = words.String() + attached.String()
	return s, nil
}

// place is a file's path, with any lines that are meant, or else the URI itself.
func place(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	return strings.TrimSuffix(address.Path+"#"+address.Fragment, "#")
}

func addImage(s *session.Submission, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return session.Errorf(session.ErrInvalid, "an attachment is not base64: %v", err)
	}
	image, err := files.ImageBlock(data)
	if err != nil {
		return session.Errorf(session.ErrInvalid, "an attachment %v", err)
	}
	s.Images = append(s.Images, image)
	return nil
}

func contentOf(block llm.Block) fields {
	if block.Type == llm.Image {
		return fields{"type": "image", "data": block.Data, "mimeType": block.MIMEType}
	}
	return fields{"type": "text", "text": block.Text}
}

// mcpServers takes the editor's servers, whose names may be any text and whose values are final.
func mcpServers(list []sdk.McpServer) map[string]app.MCPServer {
	servers := map[string]app.MCPServer{}
	for _, given := range list {
		var name string
		s := app.MCPServer{Env: map[string]string{}, Headers: map[string]string{}}
		switch {
		case given.Stdio != nil:
			name, s.Command, s.Args = given.Stdio.Name, given.Stdio.Command, given.Stdio.Args
			for _, variable := range given.Stdio.Env {
				s.Env[variable.Name] = config.Literal(variable.Value)
			}
		case given.Http != nil:
			name, s.URL = given.Http.Name, given.Http.Url
			for _, header := range given.Http.Headers {
				s.Headers[header.Name] = config.Literal(header.Value)
			}
		case given.Sse != nil: // for the warning that names it
			name, s.URL, s.Type = given.Sse.Name, given.Sse.Url, "sse"
		default:
			continue
		}
		servers[fmt.Sprintf("%.*s", limits.MCPServerNameChars, mcp.Identifier(name))] = s
	}
	return servers
}
