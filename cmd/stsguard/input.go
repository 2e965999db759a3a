package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cluster"
)

const howToSave = "save the set with: kubectl get statefulset NAME -o yaml --show-managed-fields > set.yaml"

var errEmptyPipe = errors.New("standard input is empty, so the command before the pipe has probably failed")

// openInput opens a file, or standard input for "-", and gives its name for messages.
func openInput(cmd *cobra.Command, path string) (string, io.ReadCloser, error) {
	if path == "-" {
		return "standard input", io.NopCloser(cmd.InOrStdin()), nil
	}
	file, err := os.Open(path)
	return path, file, err
}

// readManifest reads the file of -f, and gives its name for messages.
func readManifest(cmd *cobra.Command, path string) (cluster.Manifest, string, error) {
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
	return fmt.Errorf("%s: %w. It must be YAML or JSON alone, with no prompt, code fence or kubectl describe output; %s", source, cause, howToSave)
}

// noSets names the workload that a file has in the place of Kubernetes' own, if there is one.
func noSets(source string, contents cluster.Manifest, lack string) error {
	for _, other := range contents.CustomResources {
		if other.Ref.Kind == "StatefulSet" {
			return fmt.Errorf("%s: %s; %w", source, lack, cluster.Unsupported(other.Ref.GroupKind().String()))
		}
	}
	return badFile(source, errors.New(lack))
}
