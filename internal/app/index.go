package app

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/session"
)

// The index saves opening every file to list them. It is a CBOR sequence, to
// which each session adds an item as it closes. It is only a cache: an item
// counts while its file's size and time are unchanged, and any failure to read
// or write it costs time and nothing else.
const indexName = ".index"

type indexItem struct {
	_             struct{} `cbor:",toarray"`
	File          string
	Size, Changed int64
	Info          session.Info
	Version       int
}

// indexVersion is raised when [session.Info] gains a field, so that older items are made again.
const indexVersion = 1

func newIndexItem(file fs.FileInfo, info session.Info) indexItem {
	return indexItem{
		File:    file.Name(),
		Size:    file.Size(),
		Changed: file.ModTime().UnixNano(),
		Info:    info,
		Version: indexVersion,
	}
}

// refreshIndex returns an item for each file, and reads only the files that have changed.
func (e *Env) refreshIndex(files []fs.FileInfo) []indexItem {
	old, items := e.readIndex()
	stale := items != len(files)
	index := make([]indexItem, len(files))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		index[i] = old[file.Name()]
		if index[i].Size == file.Size() && index[i].Changed == file.ModTime().UnixNano() {
			continue
		}
		stale = true
		reading.Go(func() error {
			info := e.describe(filepath.Join(e.dir, file.Name()))
			info.Modified = cmp.Or(info.Modified, file.ModTime().UnixMilli())
			index[i] = newIndexItem(file, info)
			return nil
		})
	}
	_ = reading.Wait() // a failure is part of the item
	if stale {
		e.writeIndex(index)
	}
	return index
}

// readIndex returns each file's last item, and how many items there were, or -1 if some are unreadable.
func (e *Env) readIndex() (index map[string]indexItem, items int) {
	index = map[string]indexItem{}
	for data := readFile(e.Options.Storage, filepath.Join(e.dir, indexName)); len(data) > 0; items++ {
		var err error
		var item indexItem
		if data, err = cbor.UnmarshalFirst(data, &item); err != nil || item.Version != indexVersion {
			return index, -1
		}
		index[item.File] = item
	}
	return index, items
}

func (e *Env) writeIndex(items []indexItem) {
	storage, path := e.Options.Storage, filepath.Join(e.dir, indexName)
	partial := path + "." + newID()
	file, err := storage.Create(partial)
	if err != nil {
		return
	}
	if appendItems(file, items...) != nil || storage.Rename(partial, path) != nil {
		_ = storage.Remove(partial)
	}
}

// addToIndex records a session that is closing.
func (e *Env) addToIndex(info session.Info) {
	storage, path := e.Options.Storage, filepath.Join(e.dir, indexName)
	stat, err := storage.Stat(info.Path)
	if err != nil || e.depth > 0 || filepath.Dir(info.Path) != e.dir {
		return
	}
	if file, err := openToAppend(storage, path); err == nil {
		info.ID, info.Path = idOfFile(info.Path), ""
		_ = appendItems(file, newIndexItem(stat, info))
	}
}

// appendItems adds to an index, and closes it.
func appendItems(file journal.File, items ...indexItem) error {
	var data bytes.Buffer
	size, err := file.Size()
	for _, item := range items {
		err = cmp.Or(err, cbor.MarshalToBuffer(item, &data))
	}
	if err == nil {
		_, err = file.WriteAt(data.Bytes(), size)
	}
	return errors.Join(err, file.Close())
}
