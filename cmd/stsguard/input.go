package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const howToSave = "save one with: kubectl get statefulset NAME -o yaml --show-managed-fields > set.yaml"

var errEmptyPipe = errors.New("standard input is empty, so the command before the pipe has probably failed")

// openInput opens a file, or standard input for "-", and gives its name for messages.
func openInput(cmd *cobra.Command, path string) (string, io.ReadCloser, error) {
	if path == "-" {
		return "standard input", io.NopCloser(cmd.InOrStdin()), nil
	}
	file, err := os.Open(path)
	return path, file, err
}

// manifestEndings are those of the files that kubectl reads in a directory.
var manifestEndings = []string{".json", ".yaml", ".yml"}

// files is the value of -f and -R.
type files struct {
	paths     []string
	recursive bool
}

func (f *files) addFlags(cmd *cobra.Command, usage string) {
	usage += ": a file, a directory, or - for standard input; may be repeated"
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, usage)
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Also read the directories below those of -f")
}

// expand replaces each directory with its files that have one of the endings.
func (f *files) expand(endings []string) ([]string, error) {
	var found []string
	for _, root := range f.paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			found = append(found, root)
			continue
		}
		before := len(found)
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != "." && !f.recursive:
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains(endings, filepath.Ext(path)):
				found = append(found, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
		if len(found) == before {
			return nil, fmt.Errorf("the directory %s has no file that ends in %s", root, strings.Join(endings, ", "))
		}
	}
	return found, nil
}

// readManifest reads all the files as one, and gives their names for messages.
func (f *files) readManifest(cmd *cobra.Command) (contents cluster.Manifest, names string, err error) {
	paths, err := f.expand(manifestEndings)
	if err != nil {
		return contents, "", err
	}
	contents.Empty = true
	var sources []string
	for _, path := range paths {
		one, source, err := readOneManifest(cmd, path)
		if err != nil {
			return contents, source, err
		}
		contents.Merge(one)
		sources = append(sources, source)
	}
	return contents, text.Fold(sources, 120, text.Line), nil
}

func readOneManifest(cmd *cobra.Command, path string) (cluster.Manifest, string, error) {
	source, input, err := openInput(cmd, path)
	if err != nil {
		return cluster.Manifest{}, source, err
	}
	defer input.Close()
	contents, err := cluster.ReadManifest(input)
	switch {
	case err != nil:
		return contents, source, badFile(source, err)
	case contents.Empty && path == "-":
		return contents, source, errEmptyPipe
	}
	return contents, source, nil
}

func badFile(source string, cause error) error {
	const form = "It must be YAML or JSON alone, with no prompt, code fence or kubectl describe output"
	return fmt.Errorf("%s: %w. %s; %s", source, cause, form, howToSave)
}
