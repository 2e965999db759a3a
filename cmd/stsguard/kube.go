package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const completionTimeout = 3 * time.Second

var errNoCluster = errors.New("no cluster to connect to: pass --kubeconfig or set KUBECONFIG")

// kubeFlags are kubectl's connection flags.
type kubeFlags struct{ clientcmd.ClientConfig }

func addKubeFlags(cmd *cobra.Command) kubeFlags {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file")
	all := clientcmd.RecommendedConfigOverrideFlags("")
	clientcmd.BindOverrideFlags(overrides, cmd.Flags(), clientcmd.ConfigOverrideFlags{
		CurrentContext:       all.CurrentContext,
		Timeout:              all.Timeout,
		ContextOverrideFlags: all.ContextOverrideFlags,
		AuthOverrideFlags: clientcmd.AuthOverrideFlags{
			Impersonate: all.AuthOverrideFlags.Impersonate, ImpersonateGroups: all.AuthOverrideFlags.ImpersonateGroups,
		},
	})
	kube := kubeFlags{clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)}
	completeFlag(cmd, "namespace", kube.completeNames(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, false))
	completeFlag(cmd, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		raw, _ := kube.RawConfig() // no kubeconfig, no suggestions
		return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
	return kube
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

// connection is a cluster, and the namespace that flags and context select.
type connection struct {
	config    *rest.Config
	client    kubernetes.Interface
	namespace string
}

func (k kubeFlags) connect() (c connection, err error) {
	if c.config, err = k.ClientConfig.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return c, errNoCluster
	} else if err != nil {
		return c, err
	}
	c.config.QPS, c.config.Burst, c.config.WarningHandler = 50, 300, rest.NoWarnings{}
	if c.namespace, _, err = k.Namespace(); err != nil {
		return c, err
	}
	c.client, err = kubernetes.NewForConfig(c.config)
	return c, err
}

func (k kubeFlags) completeNames(resource schema.GroupVersionResource, namespaced bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		cluster, err := k.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		if !namespaced {
			cluster.namespace = ""
		}
		list, err := metadata.NewForConfigOrDie(cluster.config).Resource(resource).Namespace(cluster.namespace).List(ctx, metav1.ListOptions{})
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
