package policy

// SetLinkedPlugins names the folders and files from which plugins run without having been copied. Their code has
// capabilities that the agent lacks, so writing there is asked, even within the project.
func (p *Policy) SetLinkedPlugins(paths []string) {
	var linked []place
	for _, path := range paths {
		if path = realPath(path); deepest(place{path: "/"}, p.places(), path).kind <= project {
			linked = append(linked, place{path: path, kind: linkedPlugin})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.linked = linked
}
