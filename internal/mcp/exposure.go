package mcp

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The exposures. With none, a few tools are direct and more are deferred.
const (
	direct   = "direct"
	deferred = "deferred"
	codemode = "codemode"
	hidden   = "hidden"
)

type exposureRule struct{ glob, exposure string }

// exposureRules lists the rules for tools, and last the server's own.
func (d *Definition) exposureRules() (rules []exposureRule, err error) {
	add := func(glob, exposure string) {
		rules = append(rules, exposureRule{glob, strings.TrimSuffix(strings.ToLower(exposure), "-deferred")})
	}
	var byGlob map[string]string
	if d.ToolExposure != nil && json.Unmarshal(d.ToolExposure, &byGlob) != nil {
		return nil, errors.New("toolExposure must be an object of exposures, by tool")
	}
	if len(byGlob) > 0 {
		for glob := range gjson.ParseBytes(d.ToolExposure).ForEach { // in the order of the file
			add(glob.Str, byGlob[glob.Str])
		}
	}
	add("*", d.Exposure)
	return rules, nil
}

// exposureOf gives the rule that names a tool, or else the first that matches it.
func exposureOf(rules []exposureRule, tool string) string {
	at := slices.IndexFunc(rules, func(rule exposureRule) bool { return rule.glob == tool })
	if at < 0 {
		at = slices.IndexFunc(rules, func(rule exposureRule) bool {
			fits, _ := path.Match(strings.ReplaceAll(rule.glob, "/", "\x00"), strings.ReplaceAll(tool, "/", "\x00"))
			return fits
		})
	}
	return rules[at].exposure
}
