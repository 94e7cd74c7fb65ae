//go:build linux

package bench

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

// A job is what the user and the model do in one run.
type job struct {
	// calls are made one a round, or atOnce, and then each prompt gets the reply.
	calls   []call
	atOnce  bool
	reply   string
	prompts int
	// script is what the user sends, if that is more than the prompts. Each prompt in it is "go".
	script []string
	// sideCalls is how often, at least, the model must be given the [sideTask] or a failed check.
	sideCalls int
	// resume continues the latest session.
	resume bool
	// only names the interfaces, if not all that take a prompt apply.
	only []string
}

type (
	object = map[string]any
	call   struct {
		Tool string `json:"tool"`
		Args object `json:"args"`
	}
)

func bash(command string) call { return call{"bash", object{"command": command}} }
func read(path string) call    { return call{"read", object{"path": path}} }

// times repeats calls. Each round's arguments differ a little, so that the job is not taken for a loop.
func times(n int, calls ...call) job {
	j := job{calls: slices.Repeat(calls, n)}
	for i := range j.calls {
		switch c := &j.calls[i]; c.Tool {
		case "bash":
			*c = bash(fmt.Sprint(c.Args["command"], " # ", i))
		case "read":
			c.Args = object{"path": c.Args["path"], "limit": 1000 + i}
		}
	}
	return j
}

func (j job) through(names ...string) job { j.only = names; return j }

// frontends are the interfaces that a job with no calls has.
func frontends() []string {
	return []string{"print", "json", "tui", "rpc", "acp", "sdk", "attach", "web"}
}

type workload struct {
	name    string
	usual   int
	prepare func(r *rig, size int) job
}

func workloads() []workload {
	return []workload{
		{"deltas", 5000, func(_ *rig, n int) job { return job{reply: prose(n * deltaBytes)}.through(frontends()...) }},
		{"codeKB", 20, func(_ *rig, n int) job {
			return job{reply: "```go\n" + source(n<<10) + "```\n"}.through("print", "tui", "web")
		}},
		{"tableRows", 200, func(_ *rig, n int) job {
			table := "| a | b |\n| - | - |\n" + strings.Repeat("| one **cell** | `another` |\n", n) + "\n"
			return job{reply: table}.through("print", "tui", "web")
		}},
		{"prompts", 30, func(_ *rig, n int) job { return job{prompts: n, reply: prose(500)}.through(frontends()...) }},
		{"rounds", 300, func(_ *rig, n int) job { return times(n, read("result.txt")) }},
		{
			"callsAtOnce",
			25,
			func(_ *rig, n int) job { return job{calls: times(n, read("result.txt")).calls, atOnce: true} },
		},
		{"commands", 30, func(_ *rig, n int) job { return times(n, bash("cat result.txt")) }},
		{
			"outputMB",
			10,
			func(_ *rig, n int) job { return times(1, bash(fmt.Sprintf("yes a line of a log | head -c %dMB", n))) },
		},
		{"writeKB", 100, func(_ *rig, n int) job {
			return times(
				1,
				call{"write", object{"path": "big.go", "content": source(n<<10) + "// before\n"}},
				call{
					"edit",
					object{"path": "big.go", "edits": []object{{"oldText": "// before", "newText": "// after"}}},
				},
				bash("rm big.go"),
			)
		}},
		{"files", 1500, manyFiles},
		{"images", 4, manyImages},
		{"photographs", 4, manyPhotographs},
		{"plugins", 5, func(r *rig, n int) job { return r.hooks(n, "tool_call", 20) }},
		{
			"payloadHook",
			50,
			func(r *rig, n int) job { return r.hooks(1, "before_provider_request", n).through("print") },
		},
		{"skills", 30, manySkills},
		{"sessions", 100, manySessions},
		{"history", 300, func(r *rig, n int) job {
			r.play(times(n, read("result.txt")), printMode)
			return job{resume: true}.through(append(frontends(), "show", "html", "verify", "replay")...)
		}},
	}
}

func (r *rig) writeSources(n int) {
	for i := range n {
		r.write(fmt.Sprintf("src/%d/%d/file%d.go", i/400, i/20%20, i), fmt.Sprintln("// file", i)+source(2<<10))
	}
}

func manyFiles(r *rig, n int) job {
	r.writeSources(n)
	return times(3, bash("date +%N >stamp"), call{"grep", object{"pattern": `file \d+77$`}},
		call{"find", object{"pattern": "**/*77.go"}})
}

// manyImages has the model read pictures of 2.4 MB, which noise keeps from compressing.
func manyImages(r *rig, n int) (j job) {
	picture, noise := image.NewGray(image.Rect(0, 0, 2000, 1200)), rand.NewChaCha8([32]byte{})
	for i := range n {
		var file bytes.Buffer
		_, _ = noise.Read(picture.Pix)
		check.NoError(r, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture))
		r.write(fmt.Sprint(i, ".png"), file.String())
		j.calls = append(j.calls, read(fmt.Sprint(i, ".png")))
	}
	return j
}

func manySkills(r *rig, n int) job {
	for i := range n {
		r.write(fmt.Sprintf("%s/.config/smith/skills/skill%d/SKILL.md", r.home, i),
			fmt.Sprintf("---\nname: skill%d\ndescription: Does step %[1]d.\n---\n%s", i, prose(4<<10)))
	}
	return times(20, read("result.txt")).through(frontends()...)
}

func manySessions(r *rig, n int) job {
	options := smith.Options{Dir: r.project, Env: r.env}
	options.Models.Provider = testmodel.New(r.B, "times 0\nsay ok")
	for range n {
		s, err := smith.Open(r.Context(), options)
		check.NoError(r, err)
		_, err = session.Do(r.Context(), s, session.Submission{Text: "go"})
		check.NoError(r, errors.Join(err, s.Close()))
	}
	return job{resume: true}.through(append(frontends(), "sessions")...)
}

// hooks gives the user plugins that each handle an event, and do nothing.
func (r *rig) hooks(plugins int, event string, rounds int) job {
	for i := range plugins {
		r.write(filepath.Join(r.home, ".config/smith/plugins", fmt.Sprint("hook", i, ".lua")),
			fmt.Sprintf("return function(smith) smith.on(%q, function() end) end", event))
	}
	return times(rounds, read("result.txt"))
}

func source(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "func step%d(n int) string { return fmt.Sprint(\"step\", n+%[1]d) }\n", i)
	}
	return text.String()
}

func prose(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text,
			"## Part %d\n\nEach **step** adds to `n`, and *none* can fail:\n\n- one\n- two\n\n```go\n%s```\n\n", i,
			source(100))
	}
	return text.String()
}
