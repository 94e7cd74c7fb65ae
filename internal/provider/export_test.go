package provider

// BuiltInURL returns the address of a built-in service, which no test may call.
func BuiltInURL(id string) string { return findService(builtIn(), id).url }
