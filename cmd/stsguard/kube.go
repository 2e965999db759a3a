package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
)

const completionTimeout = 3 * time.Second

var errNoCluster = errors.New("no cluster to connect to: pass --kubeconfig or set KUBECONFIG")

// kubeFlags are kubectl's connection flags.
type kubeFlags struct{ *genericclioptions.ConfigFlags }

func addKubeFlags(cmd *cobra.Command) kubeFlags {
	kube := kubeFlags{genericclioptions.NewConfigFlags(true)}
	kube.AddFlags(cmd.Flags())
	completeFlag(cmd, "namespace", kube.completeNames(corev1.SchemeGroupVersion.WithResource("namespaces"), false))
	completeFlag(cmd, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		raw, _ := kube.ToRawKubeConfigLoader().RawConfig() // no kubeconfig, no suggestions
		return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
	return kube
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

// connection is a cluster, and the namespace that flags and context select.
type connection struct {
	config *rest.Config
	cluster.Connection
	namespace string
}

func (k kubeFlags) connect() (c connection, err error) {
	c.config, err = k.ToRESTConfig()
	if err != nil {
		return c, plainKubeconfigError(err, k.ToRawKubeConfigLoader().ConfigAccess().GetLoadingPrecedence()...)
	}
	// With nothing configured, the library falls back on localhost:8080.
	raw, _ := k.ToRawKubeConfigLoader().RawConfig()
	if len(raw.Clusters) == 0 && *k.APIServer == "" && c.config.Host == clientcmd.ClusterDefaults.Server {
		return c, errNoCluster
	}
	// The API server has its own fairness, and a limit here would take minutes over thousands of namespaces.
	c.config.QPS, c.config.WarningHandler = -1, rest.NoWarnings{}
	c.namespace, _, err = k.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return c, err
	}
	c.Mapper, err = k.ToRESTMapper()
	if err != nil {
		return c, err
	}
	c.Clock = &cluster.ServerClock{}
	c.config.Wrap(c.Clock.Wrap)
	c.Client, err = kubernetes.NewForConfig(c.config)
	return c, err
}

// readSettings takes the given config, else the installed one, else the built-in profiles. It needs no guard.
func (c *connection) readSettings(ctx context.Context, configPath string) (config.Settings, error) {
	found, err := installation.Read(ctx, c.Client, configPath, func(string, error) {})
	if err != nil {
		return config.Settings{}, err
	}
	c.Catalog = found.Config.Catalog
	return found.Config.Settings, nil
}

func (k kubeFlags) completeNames(resource schema.GroupVersionResource, namespaced bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		connected, err := k.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		if !namespaced {
			connected.namespace = ""
		}
		objects := metadata.NewForConfigOrDie(connected.config).Resource(resource).Namespace(connected.namespace)
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		var names []string
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// contextName is "" where no kubeconfig names the cluster.
func (k kubeFlags) contextName() string {
	if *k.APIServer != "" {
		return *k.Context
	}
	raw, _ := k.ToRawKubeConfigLoader().RawConfig() // it has loaded before
	return cmp.Or(*k.Context, raw.CurrentContext)
}

// selecting returns the given flags that pick a cluster and a user, so that a printed command goes to the same place.
// Tokens and passwords stay out of the output.
func (k kubeFlags) selecting() []string {
	var flags []string
	for _, flag := range []struct{ name, value string }{
		{"--kubeconfig", *k.KubeConfig}, {"--context", *k.Context}, {"--cluster", *k.ClusterName},
		{"--server", *k.APIServer}, {"--user", *k.AuthInfoName},
	} {
		if flag.value != "" {
			flags = append(flags, flag.name+"="+flag.value)
		}
	}
	return flags
}
