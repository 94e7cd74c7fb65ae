package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		summary: "show what the sandbox enforces, which keys were found and where the files are",
		help:    "It exits with 1 if the sandbox has a gap that has not been accepted, or if the model fails.",
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			model := flags.String("model", "", "also try a tool call with `MODEL`, in two small requests")
			baseURL := flags.String("base-url", "", "reach that model at `URL`")
			in.jsonFlag(flags)
			return func(ctx context.Context, _ []string) error {
				in.options.Model, in.options.Thinking = cutThinking(*model)
				in.options.Models.BaseURL = *baseURL
				d, err := in.diagnose(ctx)
				if err != nil {
					return err
				}
				return in.reportCheck(d, d.text(), d.ModelError == "" && !d.Sandbox.Blocked())
			}
		},
	}
}

type diagnosis struct {
	Sandbox    app.Enforcement      `json:"sandbox"`
	Keys       []provider.KeyStatus `json:"keys"`
	Project    string               `json:"project"`
	Trust      config.Trust         `json:"trust"`
	Settings   string               `json:"settings"`
	DataDir    string               `json:"data_dir"`
	CacheDir   string               `json:"cache_dir"`
	Setup      []app.Finding        `json:"setup"`
	Model      *app.ModelCheck      `json:"model,omitempty"`
	ModelError string               `json:"model_error,omitempty"`
}

func (in *invocation) diagnose(ctx context.Context) (*diagnosis, error) {
	c, err := in.config()
	if err != nil {
		return nil, err
	}
	d := &diagnosis{
		Project:  c.Project,
		Trust:    c.OverallTrust(),
		Settings: c.SettingsPath(),
		DataDir:  c.DataDir,
		CacheDir: c.CacheDir,
	}
	if d.Sandbox, err = app.CheckSandbox(in.options); err != nil {
		return nil, err
	}
	if d.Setup, err = app.CheckSetup(in.options); err != nil {
		return nil, err
	}
	providers, err := app.OpenProviders(in.options)
	if err != nil {
		return nil, err
	}
	if d.Keys, err = providers.KeyStatuses(); err != nil {
		return nil, err
	}
	d.Keys = slices.DeleteFunc(d.Keys, func(login provider.KeyStatus) bool { return login.Source == "" })
	if in.options.Model != "" {
		if check, err := app.CheckModel(ctx, in.options); err != nil {
			d.ModelError = err.Error()
		} else {
			d.Model = &check
		}
	}
	return d, ctx.Err()
}

// form is text in headings and labelled rows.
type form struct{ strings.Builder }

func (f *form) rows(label string, values ...string) {
	for _, value := range values {
		fmt.Fprintf(f, "  %-11s %s\n", plain.Line(label), plain.Line(value))
		label = ""
	}
}

func (d *diagnosis) text() string {
	var f form
	d.writeSandbox(&f)

	f.WriteString("\nKeys\n")
	for _, login := range d.Keys {
		f.rows(login.Provider, login.Source)
	}
	if len(d.Keys) == 0 {
		f.rows("none", "`smith auth` shows how to add one")
	}

	f.WriteString("\nFiles\n")
	f.rows("project", d.Project)
	if d.Trust != config.NothingToTrust {
		f.rows("trust", string(d.Trust)+"; see `smith trust --status`")
	}
	f.rows("settings", noteIfMissing(d.Settings))
	f.rows("sessions", noteIfMissing(filepath.Join(d.DataDir, "sessions")))
	f.rows("grants", noteIfMissing(d.Sandbox.GrantsFile))
	f.rows("output", noteIfMissing(d.Sandbox.OutputDir))
	f.rows("cache", noteIfMissing(d.CacheDir))
	d.writeSetup(&f)

	switch {
	case d.ModelError != "":
		f.WriteString("\nModel\n")
		f.rows("failed", strings.Split(d.ModelError, "\n")...)
	case d.Model != nil:
		f.WriteString("\nModel\n")
		f.rows("works",
			fmt.Sprintf("%s called a tool and used its result in %s",
				d.Model.Model.Ref(), d.Model.Elapsed.Round(time.Millisecond)))
	}
	return f.String()
}

func (d *diagnosis) writeSetup(f *form) {
	var loaded, skipped []string
	for _, finding := range d.Setup {
		place := strings.TrimPrefix(finding.Path, d.Project+"/")
		if place != "" {
			place += ": "
		}
		if finding.Loaded != "" {
			loaded = append(loaded, place+finding.Loaded)
		} else {
			skipped = append(skipped, place+finding.Skipped)
		}
	}
	if len(d.Setup) > 0 {
		f.WriteString("\nSet-up\n")
	}
	f.rows("loaded", loaded...)
	f.rows("skipped", skipped...)
}

func (d *diagnosis) writeSandbox(f *form) {
	s := d.Sandbox
	var used []string
	if s.Namespaces {
		used = append(used, "user, mount, network and PID namespaces")
	}
	if s.Landlock > 0 {
		used = append(used, fmt.Sprint("Landlock version ", s.Landlock))
	}
	if s.Guarding {
		used = append(used, "the monitor, inside the project and on the network")
	}
	if s.Seatbelt {
		used = append(used, "Seatbelt (smith's use of it has not been tried on a Mac)")
	}
	f.WriteString("Sandbox\n")
	f.rows("enforced by", cmp.Or(strings.Join(used, "; "), "nothing"))
	f.rows("missing", s.Missing...)
	for _, gap := range s.Gaps {
		f.rows("gap", "a command could "+gap)
	}
	for _, race := range s.Races {
		f.rows("weaker", "a program built to race the monitor could "+race)
	}
	if d.Sandbox.Blocked() {
		f.rows("", "so commands are asked about first; `--allow partial` accepts the gaps")
	}
	for i, fix := range s.Fixes {
		f.rows([]string{"to fix it", "or"}[min(i, 1)], fix)
	}
	if len(used) > 0 {
		f.rows("writable", s.Writable...)
		f.rows("hidden", s.Hidden...)
	}
	f.rows("withheld", s.Withheld...)
	for _, grant := range s.Grants {
		f.rows("allowed", string(grant.Rule))
	}
	switch {
	case s.Monitor:
		f.rows("undo", "the monitor sees each change that a command makes")
	case s.NoMonitor != "":
		f.rows("undo", "walks the project around each command, which is slower and covers less",
			"the monitor cannot run: "+s.NoMonitor)
	default:
		f.rows("undo", "off")
	}
}

// noteIfMissing adds a note to a path that does not exist.
func noteIfMissing(path string) string {
	if _, err := os.Stat(path); err != nil {
		return path + " (not there yet)"
	}
	return path
}
