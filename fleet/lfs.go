package fleet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"smith.example/smith/internal/workspace/files"
)

// lfsObjects is where a git directory keeps the content of LFS files.
const lfsObjects = "lfs/objects"

func lfsPath(content []byte) string {
	id := fmt.Sprintf("%x", sha256.Sum256(content))
	return path.Join(lfsObjects, id[:2], id[2:4], id)
}

// storeLFS adds objects to a git directory.
func storeLFS(gitDir string, objects [][]byte) error {
	for _, content := range objects {
		file := filepath.Join(gitDir, lfsPath(content))
		if files.Exists(file) {
			continue
		}
		dir := filepath.Dir(file)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		} else if err := renameio.WriteFile(file, content, 0o644, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// newLFS lists the objects in a git directory that the repository's server did not give.
func (r *repository) newLFS(gitDir fs.FS) (paths []string) {
	if !r.usesLFS {
		return nil
	}
	_ = fs.WalkDir(gitDir, lfsObjects, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && isHex(entry.Name()) &&
			!files.Exists(filepath.Join(r.mirror, name)) {
			paths = append(paths, name)
		}
		return nil
	})
	return paths
}

func (ms *mirrors) usesLFS(ctx context.Context, r *repository) bool {
	_, err := ms.git.Unconfigured().With("GIT_DIR="+r.mirror).Run(ctx, nil,
		"grep", "--quiet", "-e", "^[^#]*filter=lfs", r.base, "--", ".gitattributes", "*/.gitattributes")
	return err == nil
}

// fetchLFS gets the LFS files of one commit into the mirror.
func (ms *mirrors) fetchLFS(ctx context.Context, r *repository) error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return fmt.Errorf("%s uses Git LFS; install git-lfs on the node, or submit with --no-lfs", r.url)
	}
	settings := []string{"remote.origin.url=" + r.url}
	if local := localPath(r.url); local != "" {
		settings[0] = "remote.origin.url=" + (&url.URL{Scheme: "file", Path: local}).String()
	} else {
		// A bare repository does not see this file. It may name no path, which would be read outside the sandbox.
		out, _ := ms.git.With("GIT_DIR="+r.mirror).
			Run(ctx, nil, "config", "--no-includes", "--blob", r.base+":.lfsconfig", "lfs.url")
		if server := strings.TrimSpace(string(out)); isLFSServer(server) {
			settings = append(settings, "lfs.url="+server)
		}
	}
	if err := ms.download(ctx, r.mirror, r.url, settings, "lfs", "fetch", "origin", r.base); err != nil {
		return fmt.Errorf("cannot fetch the LFS files of %s: %w; --no-lfs leaves them out", r.url, err)
	}
	return nil
}

func isLFSServer(address string) bool {
	scheme, _, _ := strings.Cut(address, "://")
	return scheme == "https" || scheme == "http" || scheme == "ssh"
}
