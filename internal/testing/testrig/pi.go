package testrig

import (
	"fmt"
	"strings"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
)

// PiHeader is the first line of a Pi session file.
const PiHeader = `{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00.000Z","cwd":"/p"}` + "\n"

// PiLine is an entry of a Pi session file, with these further fields.
func PiLine(id, parent, kind, fields string) string {
	return fmt.Sprintf(`{"type":%q,"id":%q,"parentId":%s,"timestamp":"2026-01-01T00:00:01.000Z",%s}`+"\n",
		kind, id, strings.Replace(fmt.Sprintf("%q", parent), `""`, "null", 1), fields)
}

// PiUser is the fields of a user's message.
func PiUser(text string) string { return fmt.Sprintf(`"message":{"role":"user","content":%q}`, text) }

// PiReply is the fields of a model's reply.
func PiReply(text string) string {
	return fmt.Sprintf(`"message":{"role":"assistant","content":[{"type":"text","text":%q}],`+
		`"provider":"p","model":"m","stopReason":"stop","usage":{"input":3,"output":1,"cost":{"total":0.5}}}`, text)
}

// Import imports a Pi session, and makes it the one that the rig opens next.
func (r *Rig) Import(text string) smith.Imported {
	r.Helper()
	imported, err := smith.Import(r.Context(), r.Options, strings.NewReader(text))
	check.NoError(r, err)
	r.Options.Session = imported.ID
	return imported
}
