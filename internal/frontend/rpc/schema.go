package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

// Schema is a JSON Schema that the last answer must fit.
type Schema struct {
	resolved *jsonschema.Resolved
	demand   string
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
	case strings.Contains(draft, "draft-04") || strings.Contains(draft, "draft-06") || strings.Contains(draft, "draft-07"):
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	default:
		return nil, fmt.Errorf("its $schema is %q; use draft 2020-12 or draft 7", draft)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	return &Schema{resolved, "\n\nYour final answer must be one JSON value that fits this JSON Schema, and nothing else:\n" + compact.String()}, nil
}

// check returns the JSON of an answer, which may be in a code fence.
func (s *Schema) check(answer string) (json.RawMessage, error) {
	if _, fenced, ok := strings.Cut(answer, "```"); ok && !json.Valid([]byte(answer)) && strings.Contains(fenced, "```") {
		answer = strings.TrimPrefix(strings.TrimPrefix(fenced[:strings.LastIndex(fenced, "```")], "json"), "JSON")
	}
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return nil, err
	}
	return protocol.Encode(json.RawMessage(answer))
}

// RunText is print mode. With a schema, it prints only an answer that fits.
func RunText(ctx context.Context, o print.Options, schema *Schema) error {
	answer, err := schema.run(ctx, o)
	if err != nil || schema == nil {
		return err
	}
	if o.StdoutIsTerminal {
		answer = []byte(plain.Text(string(answer)))
	}
	_, err = fmt.Fprintf(o.Stdout, "%s\n", answer)
	return err
}

// run is print mode, with the last answer held back and returned if s is not nil.
func (s *Schema) run(ctx context.Context, o print.Options) (answer json.RawMessage, err error) {
	if s == nil {
		return nil, print.Run(ctx, o)
	}
	if len(o.Prompts) == 0 {
		return nil, session.Errorf(session.ErrInvalid, "--output-schema needs a prompt to answer")
	}
	open := o.Open
	o.Stdout, o.Prompts = io.Discard, slices.Clone(o.Prompts)
	o.Prompts[len(o.Prompts)-1].Text += s.demand
	o.Open = func(ctx context.Context, options smith.Options) (session.Session, error) {
		opened, err := open(ctx, options)
		return &checked{opened, s, &answer}, err
	}
	if err = print.Run(ctx, o); err == nil && answer == nil {
		err = errors.New("the run ended with no answer to check against the schema")
	}
	return answer, err
}

// checked is a session that sees the prompt with the schema through to an answer that fits.
type checked struct {
	session.Session
	schema *Schema
	answer *json.RawMessage
}

func (c *checked) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if !strings.HasSuffix(s.Text, c.schema.demand) {
		return c.Session.Submit(ctx, s)
	}
	for corrections := 0; ; corrections++ {
		receipt, err := c.Session.Submit(ctx, s)
		if err == nil && receipt.Repeated && receipt.Outcome == nil { // the first run with this key was cut off
			_, err = c.Session.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Resume}})
		}
		if err != nil {
			return receipt, err
		}
		outcome, err := session.Wait(ctx, c.Session, receipt)
		if receipt.Outcome = &outcome; err != nil || outcome.Result != session.Done {
			return receipt, err
		}
		if *c.answer, err = c.schema.check(outcome.Text); err == nil {
			return receipt, nil
		} else if corrections == limits.SchemaCorrections {
			return receipt, fmt.Errorf("after %d corrections the answer still does not fit the schema: %w", corrections, err)
		}
		if s.Text, s.Images = fmt.Sprintf("That answer cannot be used: %v\nAnswer again, with only the JSON.", err), nil; s.Key != "" {
			s.Key += "+"
		}
	}
}
