package print

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// Schema is a JSON Schema that the last answer must fit.
type Schema struct {
	resolved    *jsonschema.Resolved
	instruction string
}

// ParseSchema reads a JSON Schema. It fetches nothing that the schema refers to.
func ParseSchema(text string) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(compact.Bytes(), &schema); err != nil {
		return nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	// The validator knows two drafts by their exact addresses, and would refuse every answer for another.
	switch draft := schema.Schema; {
	case draft == "" || strings.Contains(draft, "2020-12"):
		schema.Schema = ""
	case strings.Contains(draft, "draft-04") || strings.Contains(draft, "draft-06") ||
		strings.Contains(draft, "draft-07"):
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	default:
		return nil, fmt.Errorf("its $schema is %q; use draft 2020-12 or draft 7", draft)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	return &Schema{
		resolved,
		"\n\nYour final answer must be one JSON value that fits this JSON Schema, and nothing else:\n" +
			compact.String(),
	}, nil
}

// unfenced returns what lies between the first and the last code fence, unless answer is JSON as it is.
func unfenced(answer string) string {
	const fence = "```"
	_, rest, _ := strings.Cut(answer, fence)
	end := strings.LastIndex(rest, fence)
	if end < 0 || json.Valid([]byte(answer)) {
		return answer
	}
	return strings.TrimPrefix(strings.TrimPrefix(rest[:end], "json"), "JSON")
}

// check returns an answer as one line of JSON, or says why it does not fit.
func (s *Schema) check(answer string) (json.RawMessage, error) {
	answer = unfenced(answer)
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return nil, err
	}
	return jsonenc.Line(json.RawMessage(answer), nil)
}

// answerToSchema runs a prompt until it has an answer that fits, and writes only that.
func (r *run) answerToSchema(ctx context.Context, s session.Submission) error {
	s.Text += r.Schema.instruction
	for corrections := 0; ; corrections++ {
		r.answer = ""
		if err := r.submit(ctx, s); err != nil {
			return err
		}
		answer, err := r.Schema.check(r.answer)
		switch {
		case err == nil:
			r.fitted = string(answer)
			return nil
		case r.answer == "": // the prompt was a command
			return nil
		case corrections == limits.SchemaCorrections:
			return fmt.Errorf("after %d corrections the answer still does not fit the schema: %w", corrections, err)
		}
		s.Text = fmt.Sprintf("That answer cannot be used: %v\nAnswer again, with only the JSON.", err)
		s.Images = nil
		if s.Key != "" {
			s.Key += "+" // a key of its own, which a repeat of the run comes to again
		}
	}
}
