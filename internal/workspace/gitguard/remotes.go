package gitguard

import (
	"slices"

	"smith.example/smith/internal/workspace/git"
)

func isAddress(e git.Entry) bool {
	return e.Section == "remote" && (e.Name == "url" || e.Name == "pushurl")
}

// usersAddresses returns the remotes' addresses that a config file had before the session first changed it. They are
// remembered, or removing a remote and adding it again would change its address with no question.
func (t *Trust) usersAddresses(path string, before []git.Entry) []git.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.addresses == nil {
		t.addresses = map[string][]git.Entry{}
	}
	if _, known := t.addresses[path]; !known {
		t.addresses[path] = slices.DeleteFunc(slices.Clone(before), func(e git.Entry) bool { return !isAddress(e) })
	}
	return t.addresses[path]
}

// redirects reports whether a setting gives one of the user's remotes another address, to which their own next push
// would go.
func redirects(e git.Entry, users, before []git.Entry) bool {
	sameRemote := func(other git.Entry) bool { return other.Subsection == e.Subsection }
	return isAddress(e) && slices.ContainsFunc(users, sameRemote) &&
		!slices.Contains(users, e) && !slices.Contains(before, e)
}
