package config

// DecodeJSON is [ReadJSON] for text that has been read already, from path.
func DecodeJSON(path, text string, into any) error {
	doc, err := parseDocument(path, text)
	if err != nil {
		return err
	}
	return doc.Decode(into)
}
