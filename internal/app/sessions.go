package app

import (
	"path/filepath"
	"slices"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/session"
)

// Sessions lists the working directory's sessions, the latest first.
func Sessions(o Options) ([]session.Info, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return e.sessions()
}

func (e *Env) sessions() ([]session.Info, error) {
	files, err := e.files()
	if err != nil {
		return nil, err
	}
	index := e.refreshIndex(files)
	infos := make([]session.Info, len(index))
	for i := range index {
		infos[i] = index[i].Info
		infos[i].Path = e.dir + string(filepath.Separator) + index[i].File
	}
	return slices.DeleteFunc(infos, func(info session.Info) bool { return !e.worthListing(info) }), nil
}

// worthListing leaves out sessions in which nothing happened, and those of other directories.
func (e *Env) worthListing(info session.Info) bool {
	used := info.Entries > 0 || info.Name != "" || info.Unfinished || info.ForkOf != ""
	ours := e.Options.SessionDir == "" || info.Dir == e.Config.Dir
	return info.Damage != "" || used && ours
}

func (e *Env) describe(path string) session.Info {
	stem := idOfFile(path)
	info, err := host.Describe(e.Options.Storage, path)
	if neverSaved(err) {
		return session.Info{ID: stem}
	} else if err != nil {
		return session.Info{ID: stem, Damage: err.Error()}
	}
	info.ID, info.Path = stem, ""
	return info
}
