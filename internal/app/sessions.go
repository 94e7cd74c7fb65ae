package app

import (
	"path/filepath"
	"slices"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/session"
)

// Sessions lists the working directory's sessions, the latest first.
func Sessions(o Options) ([]session.Info, error) {
	s, err := newShelf(&o)
	if err != nil {
		return nil, err
	}
	files, err := s.files()
	if err != nil {
		return nil, err
	}
	index := s.refreshIndex(files)
	infos := make([]session.Info, len(index))
	for i := range index {
		infos[i] = index[i].Info
		infos[i].Path = s.dir + string(filepath.Separator) + index[i].File
	}
	return slices.DeleteFunc(infos, func(info session.Info) bool { return !s.worthListing(info) }), nil
}

// worthListing leaves out sessions in which nothing happened, and other directories'.
func (s *shelf) worthListing(info session.Info) bool {
	used := info.Entries > 0 || info.Name != "" || info.Unfinished || info.ForkOf != ""
	ours := s.options.SessionDir == "" || info.Dir == s.config.Dir
	return info.Damage != "" || used && ours
}

func (s *shelf) describe(path string) session.Info {
	stem := idOfFile(path)
	info, err := host.Describe(s.options.Storage, path)
	if neverSaved(err) {
		return session.Info{ID: stem}
	} else if err != nil {
		return session.Info{ID: stem, Damage: err.Error()}
	}
	info.ID, info.Path = stem, ""
	return info
}
