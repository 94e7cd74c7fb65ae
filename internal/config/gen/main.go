// Gen writes the manual's page of settings from config.Settings. It fails on a
// setting that has no comment.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"reflect"
	"strings"

	"smith.example/smith/internal/config"
)

const preface = `<!-- Code generated from internal/config/settings.go by make generate. DO NOT EDIT. -->

# Settings

[Configuration](../configuration.md#settings) says where to write these. A dotted name is written as nested objects.

| Setting | Value | Default | Meaning |
| --- | --- | --- | --- |
`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen OUTPUT")
	}
	comments, err := readComments()
	if err != nil {
		log.Fatal(err)
	}
	page := []byte(preface)
	for i, s := range config.Table() {
		doc := comments[i]
		if doc == "" {
			log.Fatalf("the setting %s needs a comment", s.Name)
		}
		if s.Additive {
			doc += " A project's list adds to yours."
		}
		page = fmt.Appendf(page, "| `%s` | %s | %s | %s |\n", s.Name, values(s), code(s.Default), doc)
	}
	if err := os.WriteFile(os.Args[1], page, 0o644); err != nil {
		log.Fatal(err)
	}
}

// readComments returns the comment of each setting, in the order of the table.
func readComments() (comments []string, _ error) {
	file, err := parser.ParseFile(token.NewFileSet(), "settings.go", nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if field, ok := node.(*ast.Field); ok && field.Tag != nil {
			if _, isSection := field.Type.(*ast.StructType); !isSection {
				comments = append(comments, strings.Join(strings.Fields(field.Doc.Text()), " "))
			}
		}
	}
	return comments, nil
}

// values says what a setting may be.
func values(s config.Setting) string {
	var words []string
	for _, choice := range s.Choices {
		words = append(words, code(choice))
	}
	switch {
	case words != nil:
		return strings.Join(words, ", ")
	case s.Kind == reflect.String:
		return "Text"
	case s.Kind == reflect.Slice:
		return "List"
	case s.Kind == reflect.Map:
		return "Object"
	case s.Max == config.NoMax:
		return fmt.Sprintf("%.10g or more", s.Min)
	}
	return fmt.Sprintf("%.10g to %.10g", s.Min, s.Max)
}

func code(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf("`%v`", value)
}
