package styled

// Link is what a click on some text opens.
type Link struct {
	// Address is the target as it was written. The other fields are set once it has been checked.
	Address string
	// URL is for the terminal to open. It is empty if that could run a program.
	URL string
	// Path is set for a file, and Line if a place in it is named.
	Path string
	Line int
}

// Linked makes the part between two byte offsets a link, or plain text if link is nil.
func (l Line) Linked(from, to int, link *Link) Line {
	part := l.Slice(from, to)
	for i := range part {
		part[i].Link = link
	}
	return Join(l.Slice(0, from), part, l.Slice(to, len(l.String())))
}

// LinkAt returns the link at a byte offset, if there is one.
func (l Line) LinkAt(offset int) *Link {
	if part := l.Slice(offset, offset+1); len(part) > 0 {
		return part[0].Link
	}
	return nil
}

// Offset returns the byte offset of the character in a column.
func (l Line) Offset(column int) int { return fit(l.String(), column) }
