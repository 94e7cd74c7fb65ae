//go:build wasip1

// Wordcount is a WASM plugin that needs no capability. Build it and try it with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o wordcount.wasm
//	smith -e wordcount.wasm -p '/wordcount one two three'
package main

import (
	"strconv"
	"strings"

	"smith.example/smith/wit/guest"
)

func init() {
	guest.RegisterTool(guest.Tool{
		Name:        "wordcount",
		Description: "Counts the words in a text.",
		Parameters: guest.Table{
			"type":       "object",
			"properties": guest.Table{"text": guest.Table{"type": "string"}},
			"required":   []string{"text"},
		},
		ReadOnly: true,
		Execute: func(_ *guest.Call, args guest.Table) (any, error) {
			return count(args["text"].(string)), nil
		},
	})

	guest.RegisterCommand("wordcount", "Count the words that follow", func(_ *guest.Call, text string) (any, error) {
		return count(text), nil
	})
}

func count(text string) string {
	words := 0
	for range strings.FieldsSeq(text) {
		words++
	}
	if words == 1 {
		return "1 word"
	}
	return strconv.Itoa(words) + " words"
}

// main is never run: smith calls the functions that init has registered.
func main() {}
