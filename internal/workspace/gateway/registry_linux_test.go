package gateway_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

func zipped(files map[string]string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range files {
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, text)
	}
	_ = archive.Close()
	return data.String()
}

func tarred(files map[string]string) string {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text)), ModTime: time.Now()})
		_, _ = io.WriteString(archive, text)
	}
	_, _ = archive.Close(), compressed.Close()
	return data.String()
}

// registry serves a package named demo for each package manager, and a git repository with one branch.
var registry = sync.OnceValue(func() http.Handler {
	const wheel = "demo-1.0-py3-none-any.whl"
	crate := tarred(map[string]string{
		"demo-1.0.0/Cargo.toml": "[package]\nname = 'demo'\nversion = '1.0.0'\n", "demo-1.0.0/src/lib.rs": "",
	})
	files := map[string]string{
		"/hello": "hello\n",
		"/large": strings.Repeat("x", 4<<20),
		"/npm/demo": `{"name":"demo","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":` +
			`{"name":"demo","version":"1.0.0","dist":{"tarball":"https://registry.test/npm/demo.tgz"}}}}`,
		"/npm/demo.tgz": tarred(map[string]string{"package/package.json": `{"name":"demo","version":"1.0.0"}`}),
		"/simple/demo/": `<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`,
		"/" + wheel: zipped(map[string]string{
			"demo.py": "", "demo-1.0.dist-info/RECORD": "",
			"demo-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n",
			"demo-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		}),
		"/cargo/config.json": `{"dl":"https://registry.test/cargo/{crate}.crate"}`,
		"/cargo/de/mo/demo": fmt.Sprintf(`{"name":"demo","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`,
			sha256.Sum256([]byte(crate))),
		"/cargo/demo.crate":              crate,
		"/go/demo.test/m/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/go/demo.test/m/@v/v1.0.0.mod":  "module demo.test/m\n",
		"/go/demo.test/m/@v/v1.0.0.zip":  zipped(map[string]string{"demo.test/m@v1.0.0/m.go": "package m\n"}),
		"/maven/test/demo/1/demo-1.pom": "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId>" +
			"<artifactId>demo</artifactId><version>1</version><packaging>pom</packaging></project>",
		"/git/info/refs": strings.Repeat("a", 40) + "\trefs/heads/main\n",
		"/git/HEAD":      "ref: refs/heads/main\n",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, ok := files[r.URL.Path]; ok {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
		} else {
			http.NotFound(w, r)
		}
	})
})

// certificate is the site's, with the PEM text of the authority that has signed it.
var certificate = sync.OnceValues(func() (tls.Certificate, []byte) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, SubjectKeyId: []byte{1},
	}
	root, _ := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	leaf, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "site"}, NotBefore: from, NotAfter: until,
		DNSNames: []string{"registry.test", "proxied.test"},
	}, authority, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key},
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root})
})

func serveTLS(l net.Listener) {
	own, _ := certificate()
	server := &http.Server{
		Handler: registry(), TLSConfig: &tls.Config{Certificates: []tls.Certificate{own}},
		ErrorLog: log.New(io.Discard, "", 0),
	}
	_ = server.ServeTLS(l, "", "")
}

// servePostgres lets anyone in, and completes one query with the word HELLO.
func servePostgres(l net.Listener) {
	const ready = "Z\x00\x00\x00\x05I"
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		for kindBytes, reply := range []string{"R\x00\x00\x00\x08\x00\x00\x00\x00", "C\x00\x00\x00\x0aHELLO\x00"} {
			header := make([]byte, kindBytes+4)
			if _, err := io.ReadFull(conn, header); err == nil {
				_, _ = io.CopyN(io.Discard, conn, int64(binary.BigEndian.Uint32(header[kindBytes:]))-4)
				_, _ = io.WriteString(conn, reply+ready)
			}
		}
		_, _ = conn.Read(make([]byte, 5))
		_ = conn.Close()
	}
}
