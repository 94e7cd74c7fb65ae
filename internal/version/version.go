// Package version names the build of smith.
package version

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// Untagged is the version of a commit that has no tag.
const Untagged = "0.1.0-dev"

// Current returns the version of this build.
func Current() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return Untagged
	}
	return describeBuild(info)
}

// describeBuild returns VERSION+COMMIT, or as much of that as the Go tool recorded.
func describeBuild(info *debug.BuildInfo) string {
	version := Untagged
	var commit, dirty string
	tag := strings.TrimSuffix(info.Main.Version, "+dirty")
	if parts := strings.Split(tag, "-"); len(parts) > 2 { // a pseudo-version: base, time and commit
		commit = parts[len(parts)-1]
	} else if strings.HasPrefix(tag, "v") {
		version = tag[1:]
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = ".dirty"
		}
	}
	if commit == "" {
		return version
	}
	return fmt.Sprintf("%s+%.12s%s", version, commit, dirty)
}
