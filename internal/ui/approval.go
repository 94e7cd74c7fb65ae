package ui

import (
	"cmp"
	"strings"

	"smith.example/smith/session"
)

const (
	// RefuseWithReason is the option of a permission dialog that takes a [session.Answer.Reason].
	RefuseWithReason = "No, and say why"
	// ReasonTitle asks for that reason.
	ReasonTitle = "Why not, or what should it do instead?"
)

// Headline returns a dialog's title for a person. For a permission, that is who wants what.
func (data *DialogData) Headline(d *session.Dialog) string {
	switch {
	case data.Wants == "":
		return d.Title
	case d.Agent == "":
		return cmp.Or(data.Who, "smith") + " wants to " + data.Wants
	case d.Agent == "sub-agent": // It has no name of its own.
		return "A sub-agent wants to " + data.Wants
	}
	return "The sub-agent " + d.Agent + " wants to " + data.Wants
}

// Source returns the text of a permission's preview, for a client that draws no components.
func (n *Node) Source() string {
	parts := []string{n.Text}
	for i := range n.Children {
		parts = append(parts, n.Children[i].Source())
	}
	return strings.Join(parts, "")
}
