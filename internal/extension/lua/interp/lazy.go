package interp

import glua "github.com/yuin/gopher-lua"

// LazyField is the field of a metatable that holds a table's [Lazy], as userdata.
const LazyField = "__lazy"

// Lazy holds the members of a table that are made only when they are read.
type Lazy interface {
	// Fill puts all of them in the table, which is about to be traversed.
	Fill(l *glua.LState, table *glua.LTable)
}

// LazyOf returns a table's [Lazy], or nil.
func LazyOf(table *glua.LTable) Lazy {
	if meta, ok := table.Metatable.(*glua.LTable); ok {
		if data, ok := meta.RawGetString(LazyField).(*glua.LUserData); ok {
			lazy, _ := data.Value.(Lazy)
			return lazy
		}
	}
	return nil
}
