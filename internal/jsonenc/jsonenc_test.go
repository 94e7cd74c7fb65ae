package jsonenc_test

import (
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith/internal/jsonenc"
)

func TestFieldsKeepTheirOrderAndNilIsLeftOut(t *testing.T) {
	object := jsonenc.Object{
		"skipped",
		jsonenc.NonZero(0),
		"z",
		"<\"\n\xff>",
		"y",
		1,
		"x",
		jsonenc.If(true, false),
		"raw",
		jsonenc.Raw("null"),
		"image",
		jsonenc.Base64{Prefix: "data:", Data: []byte("hi")},
		"objects",
		[]jsonenc.Object{{}, {"a", nil}},
		"list",
		jsonenc.List{1.5, struct{ A string }{"&"}},
	}.Set("y", 2).Set("last", []jsonenc.Object(nil))
	want := `[{"z":"<\"\n` + "\uFFFD" + `>","y":2,"x":false,"raw":null,"image":"data:aGk=",` +
		`"objects":[{},{}],"list":[1.5,{"A":"&"}],"last":[]}`
	if got := string(jsonenc.Append([]byte("["), object)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALineHasNothingThatEndsALine(t *testing.T) {
	line, err := jsonenc.Line(jsonenc.List{"\u2028", json.RawMessage("{\n\"a\": \"\u2029\"}")}, nil)
	if want := `["\u2028",{"a":"\u2029"}]`; err != nil || string(line) != want {
		t.Errorf("got %s, %v; want %s", line, err, want)
	}
	if line, err := jsonenc.Line(jsonenc.Object{"bad", json.RawMessage("{"), "good", 1.5}, nil); err == nil {
		t.Errorf("a value that is not JSON gave %s", line)
	}
}

func TestALongListIsWrittenInPieces(t *testing.T) {
	text := strings.Repeat("x", jsonenc.PieceBytes) + "\u2028"
	object := jsonenc.Object{"items", jsonenc.List{text, text, "end"}}
	whole, _ := jsonenc.Line(object, nil)
	var start strings.Builder
	rest, err := jsonenc.Line(object, &start)
	if err != nil || string(rest) != `"end"]}` || start.String()+string(rest) != string(whole) {
		t.Errorf("%d bytes were written and %d returned, of %d: %v", start.Len(), len(rest), len(whole), err)
	}
}
