package export

import (
	"bufio"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// markdown writes the branch.
func markdown(out *bufio.Writer, s *source) error {
	paragraph := func(text string) { out.WriteString("\n" + plain.Text(text) + "\n") }
	out.WriteString("# " + plain.Line(s.title()) + "\n")
	for entry, err := range s.branch {
		if err != nil {
			return err
		}
		for i, check := range entry.Checks() {
			if i == 0 {
				out.WriteString("\n## Checked\n\n")
			}
			out.WriteString("- " + plain.Line(check.String()) + "\n")
		}
		if !shown(entry) {
			continue
		}
		m := entry.Message
		level := "## "
		if m.Role == llm.ToolResult {
			level = "### "
		}
		paragraph(level + plain.Line(heading(entry)))
		for _, block := range m.Content {
			switch {
			case block.Type == llm.ToolCall:
				paragraph("Calls " + plain.Line(block.Name) + ":\n\n" + plain.Fenced(block.Text, "json"))
			case block.Type == llm.Image:
				paragraph("(an image)")
			case block.Type == llm.Text && m.Role == llm.ToolResult:
				paragraph(plain.Fenced(block.Text, ""))
			case block.Type == llm.Text:
				paragraph(block.Text)
			}
		}
		if m.Error != "" {
			paragraph(plain.Fenced(m.Error, ""))
		}
	}
	return nil
}
