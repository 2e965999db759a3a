package image_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/image"
)

func TestImagesAreEqualOnlyAfterTheUsualDefaults(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for other, equal := range map[string]bool{
		"db:1": true, "library/db:1": true, "docker.io/library/db:1": true,
		"db:2": false, "db": false, "other.example.com/db:1": false, "example/db:1": false, "db:1" + digest: false, "https://db:1": false,
	} {
		require.Equal(t, equal, image.Parse("db:1").Equal(image.Parse(other)), other)
	}
	require.True(t, image.Parse("db").Equal(image.Parse("db:latest")))
	require.False(t, image.Parse("no image").Equal(image.Parse("no image")))
}
