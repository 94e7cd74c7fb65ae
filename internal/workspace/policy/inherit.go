package policy

import "slices"

// Inherit gives a new policy the grants and the mode that another has now.
func (p *Policy) Inherit(from *Policy) {
	grants, readOnly := from.Grants(), from.ReadOnly()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, grant := range grants {
		if !slices.Contains(p.grants, grant) {
			p.grants = append(p.grants, grant)
		}
	}
	p.readOnly = readOnly
}
