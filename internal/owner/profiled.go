package owner

import (
	"strings"

	"github.com/stsguard/stsguard/internal/config"
)

func profiledCount(c config.Component, resolve func(string) Path) Source {
	return Source{Path: resolve(c.Replicas), Fallback: resolve(c.ReplicasFallback)}
}

func profiledImage(c config.Component, resolve func(string) Path) Source {
	return Source{
		Path: resolve(c.Image), Tag: resolve(c.ImageTag), Fallback: resolve(c.ImageTagFallback),
		Version: resolve(c.ImageVersion), Unsets: resolve(c.ImageUnsets),
	}
}

func profiledResources(c config.Component, resolve func(string) Path) Source {
	return Source{Path: resolve(c.Resources)}
}

// profiledEnv skips a list of containers, which some profiles name there.
func profiledEnv(c config.Component, resolve func(string) Path) Source {
	if !strings.Contains(strings.ToLower(resolve(c.Env).lastKey()), "env") {
		return Source{}
	}
	return Source{Path: resolve(c.Env)}
}
