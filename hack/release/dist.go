package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// archiveTime is fixed so that the same source gives the same archives.
func archiveTime() time.Time { return time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) }

func (r release) dist(helm string) error {
	var documents []file
	for _, name := range []string{"LICENSE", "README.md"} {
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		documents = append(documents, file{name, 0o644, content})
	}
	number := strings.TrimPrefix(r.version, "v")
	names := []string{"stsguard-" + number + ".tgz"}
	args := []string{"package", "deploy/chart", "--version", number, "--app-version", r.version, "--destination", r.out}
	if output, err := exec.Command(helm, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("helm package: %w: %s", err, output)
	}
	for _, target := range r.platforms {
		binary, err := r.build(target)
		if err != nil {
			return err
		}
		program, extension, pack := "stsguard", "tar.gz", packTarGzip
		if target.os == "windows" {
			program, extension, pack = "stsguard.exe", "zip", packZip
		}
		var archive bytes.Buffer
		name := fmt.Sprintf("stsguard_%s_%s_%s.%s", number, target.os, target.arch, extension)
		if err := pack(&archive, append([]file{{program, 0o755, binary}}, documents...)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.out, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		names = append(names, name)
	}
	return r.writeChecksums(names)
}

func (r release) writeChecksums(names []string) error {
	var sums []byte
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(r.out, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	fmt.Printf("%s", sums)
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums, 0o644)
}

func packTarGzip(out io.Writer, files []file) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: archiveTime()}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packZip(out io.Writer, files []file) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: archiveTime()}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
