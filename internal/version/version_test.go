package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionNamesTheCommit(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ module, revision, modified, want string }{
		{"v0.0.0-20270102030405-0123456789ab", commit, "false", "0.1.0-dev+0123456789ab"},
		{"v0.0.0-20270102030405-0123456789ab", "", "", "0.1.0-dev+0123456789ab"},
		{"v1.2.0", commit, "false", "1.2.0+0123456789ab"},
		{"v1.2.0-rc.1+dirty", commit, "true", "1.2.0-rc.1+0123456789ab.dirty"},
		{"v1.2.0", "", "", "1.2.0"},
		{"(devel)", commit, "true", "0.1.0-dev+0123456789ab.dirty"},
		{"(devel)", "", "", "0.1.0-dev"},
	} {
		settings := []debug.BuildSetting{{Key: "vcs.modified", Value: c.modified}}
		if c.revision != "" {
			settings = append(settings, debug.BuildSetting{Key: "vcs.revision", Value: c.revision})
		}
		if got := describeBuild(
			&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: settings},
		); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
