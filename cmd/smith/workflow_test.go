package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"smith.example/smith/internal/testing/testdocs"
)

// stepCommand writes the script of a workflow's step to a file, after the step's variables. In their values,
// an expression such as ${{ vars.NAME }} stands for the test's $vars_NAME.
func stepCommand(ts *testscript.TestScript, args []string) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Name, Run string
				Env       map[string]string
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(testdocs.Root(), args[0]))
	ts.Check(err)
	ts.Check(yaml.Unmarshal(text, &workflow))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if step.Name != args[1] {
				continue
			}
			if strings.Contains(step.Run, "${{") {
				ts.Fatalf("the script of %q has an expression, whose value would run as code", step.Name)
			}
			script, asVariable := "", strings.NewReplacer("${{ ", "${", " }}", "}", ".", "_")
			for name, value := range step.Env {
				script += "export " + name + `="` + asVariable.Replace(value) + "\"\n"
			}
			ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(script+step.Run), 0o644))
			return
		}
	}
	ts.Fatalf("%s has no step %q", args[0], args[1])
}
