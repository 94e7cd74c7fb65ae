package sandbox

// shareNetwork has nothing to share, since macOS has no namespaces.
func (*machine) shareNetwork() (namespace string, fds []int, err error) { return "", nil, nil }
