package policy

// refreshLinks finds the linked plugins again, since the user may link one while a session is open. Their code has
// capabilities that the agent lacks, so writing there is asked, even within the project.
func (p *Policy) refreshLinks() {
	if p.config.LinkedPlugins == nil {
		return
	}
	var linked []place
	for _, path := range p.config.LinkedPlugins() {
		if path = realPath(path); deepest(place{path: "/"}, p.places(), path).kind <= project {
			linked = append(linked, place{path: path, kind: linkedPlugin})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.linked = linked
}
