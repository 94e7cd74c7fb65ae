package protocol

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"smith.example/smith/session"
)

// Call is a command on its way to an answer.
type Call struct {
	ID   json.RawMessage `json:"id"`
	Type string          `json:"type"`
	// Silent has no response sent, unless the call fails.
	Silent bool `json:"-"`
	// Yield lets later commands begin. Call it before a long wait.
	Yield func() `json:"-"`

	message []byte
	// afterResponse, if set, sends the records that follow the response.
	afterResponse func()
}

// parseCall reads a command's id and type. Beside an error it returns what it could read.
func parseCall(message []byte) (*Call, error) {
	call := &Call{message: message, Yield: func() {}}
	if malformed, ok := errors.AsType[*jsontext.SyntacticError](decode(message, call)); ok {
		return call, invalid("a command is JSON on one line: %v", malformed.Err)
	}
	if call.Type == "" {
		return call, invalid(`a command is a JSON object with a "type"`)
	}
	return call, nil
}

// Decode reads the command's fields.
func (c *Call) Decode(into any) error {
	err := decode(c.message, into)
	typeError, isTypeError := errors.AsType[*jsonv2.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case !isTypeError:
		return invalid("%s: %v", c.Type, err)
	case typeError.Err != nil:
		return invalid("%s: %v", c.Type, typeError.Err)
	}
	kinds := map[jsontext.Kind]string{'t': "boolean", 'f': "boolean", '{': "object", '[': "array"}
	field := strings.ReplaceAll(strings.TrimPrefix(string(typeError.JSONPointer), "/"), "/", ".")
	return invalid("the field %s of %s cannot be a JSON %s",
		field, c.Type, cmp.Or(kinds[typeError.JSONKind], typeError.JSONKind.String()))
}

func invalid(format string, args ...any) error {
	return session.Errorf(session.ErrInvalid, format, args...)
}
