package isolate

// ReadsLazily implements [api.LazyReader].
func (*engine) ReadsLazily() {}
