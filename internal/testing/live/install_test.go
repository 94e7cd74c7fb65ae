//go:build live

package live

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

const (
	ollamaPackage     = "ollama=0.24.0=cpu*"
	llamaCppPackage   = "llama.cpp=9222=cpu*"
	bubblewrapPackage = "bubblewrap=0.11.1"
	liteLLMPackage    = "litellm[proxy]==1.108.22"
	defaultWeights    = "HuggingFaceTB/SmolLM2-360M-Instruct"
)

// install returns a folder in the user's cache, which fill makes unless it has already made this version.
func install(t *testing.T, name, version string, fill func(dir string)) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	check.NoError(t, err)
	dir := filepath.Join(cache, "smith-live", name)
	stamp := filepath.Join(dir, ".installed")
	if have, _ := os.ReadFile(stamp); string(have) == version {
		return dir
	}
	t.Logf("installing %s in %s", version, dir)
	check.NoError(t, os.RemoveAll(dir))
	check.NoError(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	fill(dir)
	check.WriteFile(t, stamp, version)
	return dir
}

// condaProgram returns the path of a program in a package from conda-forge.
func condaProgram(t *testing.T, spec, program string) string {
	t.Helper()
	name, _, _ := strings.Cut(spec, "=")
	dir := install(t, name, spec, func(dir string) {
		output(t, exec.Command("micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", spec))
	})
	return filepath.Join(dir, "bin", program)
}

// pythonProgram returns the path of litellm, or of a program that comes with it.
func pythonProgram(t *testing.T, program string) string {
	t.Helper()
	dir := install(t, "litellm", liteLLMPackage, func(dir string) {
		output(t, exec.Command("python3", "-m", "venv", dir))
		output(t, exec.Command(filepath.Join(dir, "bin", "pip"), "install", "--quiet", "--no-compile", liteLLMPackage))
	})
	return filepath.Join(dir, "bin", program)
}

// weights returns the path of the model, as a GGUF file with 8 bits a weight.
func weights(t *testing.T) string {
	t.Helper()
	repository := cmp.Or(os.Getenv("SMITH_LIVE_WEIGHTS"), defaultWeights)
	const file = "model.gguf"
	dir := install(t, filepath.Join("models", filepath.Base(repository)), repository, func(dir string) {
		source := t.TempDir()
		download := exec.Command(pythonProgram(t, "hf"), "download", repository, "--local-dir", source,
			"--include", "*.safetensors", "--include", "*config.json", "--include", "*token*.json")
		download.Env = append(os.Environ(), "HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1")
		output(t, download)

		// conda-forge's llama.cpp comes without a converter, but Ollama has one.
		ollama := startOllama(t)
		defer ollama.stop()
		ollama.create(t, fmt.Sprintf("FROM %q\n", source))
		from := regexp.MustCompile(`(?m)^FROM (.+)$`).FindStringSubmatch(ollama.run(t, "show", modelID, "--modelfile"))
		if from == nil {
			t.Fatal("Ollama does not say where it stored the model")
		}
		check.NoError(t, os.MkdirAll(dir, 0o755))
		quantize := condaProgram(t, llamaCppPackage, "llama-quantize")
		output(t, exec.Command(quantize, from[1], filepath.Join(dir, file), "Q8_0", threads()))
	})
	return filepath.Join(dir, file)
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
