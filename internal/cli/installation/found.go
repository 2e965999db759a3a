package installation

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
)

// Found is what a command knows of the guard in a cluster.
type Found struct {
	// Installation is nil where there is none, or where it may not be read.
	Installation *Installation
	State        advice.Installation
	// Config is the file's if one is named, else the installed one, else the defaults with no mode.
	Config *config.Config
}

// Read finds the installation and its config. It calls missed for each thing that it could not read.
func Read(ctx context.Context, client kubernetes.Interface, configPath string,
	missed func(what string, err error)) (found Found, err error) {
	found.Config, err = config.Load(configPath)
	if err != nil {
		return found, err
	}
	if configPath == "" {
		found.Config.Mode = ""
	}
	switch all, err := Find(ctx, client); {
	case errors.Is(err, ErrNotRegistered):
		found.State = advice.NotInstalled
	case apierrors.IsForbidden(err):
		found.State = advice.MaybeInstalled
		missed("the webhook configuration, so it is unknown whether stsguard is installed, and how", err)
	case err != nil:
		return found, err
	default:
		found.Installation = all[0]
	}
	if found.Installation != nil && configPath == "" {
		if installed, err := found.Installation.Config(ctx, client); err == nil {
			found.Config = installed
		} else {
			missed("the installed config, so the default mode is unknown and the built-in profiles are used", err)
		}
	}
	return found, nil
}
