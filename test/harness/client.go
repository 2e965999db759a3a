package harness

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Client is one identity's way into the cluster.
type Client struct {
	*kubernetes.Clientset
	Dynamic    dynamic.Interface
	Config     *rest.Config
	Kubeconfig string

	cluster *Cluster
}

func (c *Cluster) newClient(server string, ca []byte, user *clientcmdapi.AuthInfo) (_ *Client, err error) {
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: server, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"user": user},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "user"}},
		CurrentContext: "local",
	}
	client := &Client{cluster: c, Kubeconfig: c.path("kubeconfig-" + strings.ToLower(rand.Text()[:8]))}
	if err := clientcmd.WriteToFile(kubeconfig, client.Kubeconfig); err != nil {
		return nil, err
	}
	client.Config, err = clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	client.Config.QPS, client.Config.WarningHandler = -1, rest.NoWarnings{}
	return client.With(func(*rest.Config) {}), nil
}

// With returns the same identity with other client settings.
func (c *Client) With(change func(*rest.Config)) *Client {
	other := *c
	other.Config = rest.CopyConfig(c.Config)
	change(other.Config)
	other.Clientset, other.Dynamic = kubernetes.NewForConfigOrDie(other.Config), dynamic.NewForConfigOrDie(other.Config)
	return &other
}

// Named returns the same identity with a User-Agent, and so a manager name.
func (c *Client) Named(agent string) *Client {
	return c.With(func(config *rest.Config) { config.UserAgent = agent + "/1.0" })
}

// Rule builds an RBAC rule from comma-separated lists.
func Rule(groups, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: strings.Split(groups, ","), Resources: strings.Split(resources, ","), Verbs: strings.Split(verbs, ",")}
}

// Person returns a user who may write workloads, and do what the rules allow.
// A name that starts with system: gets only the rights that Kubernetes gives it.
func (c *Cluster) Person(name string, rules ...rbacv1.PolicyRule) (*Client, error) {
	if !strings.HasPrefix(name, "system:") {
		if err := c.Grant(name, append(rules, writeSets())...); err != nil {
			return nil, err
		}
	}
	return c.newClient(c.server, c.ca, &clientcmdapi.AuthInfo{Token: c.Admin.Config.BearerToken, Impersonate: name})
}

func writeSets() rbacv1.PolicyRule {
	return Rule("apps", "statefulsets,statefulsets/scale,deployments,daemonsets", "*")
}

// ServiceAccount creates one that may write StatefulSets, and do what the rules allow.
func (c *Cluster) ServiceAccount(namespace, name string, rules ...rbacv1.PolicyRule) (*Client, error) {
	if err := c.Namespace(namespace, nil); err != nil {
		return nil, err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := c.Admin.CoreV1().ServiceAccounts(namespace).Create(c.ctx, account, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	if err := c.Grant("system:serviceaccount:"+namespace+":"+name, append(rules, writeSets())...); err != nil {
		return nil, err
	}
	return c.Token(namespace, name, nil)
}

// Token returns a client with a ServiceAccount's token, bound to a pod if one is given.
func (c *Cluster) Token(namespace, account string, pod *corev1.Pod) (*Client, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 3600))}}
	if pod != nil {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	}
	token, err := c.Admin.CoreV1().ServiceAccounts(namespace).CreateToken(c.ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return c.newClient(c.server, c.ca, &clientcmdapi.AuthInfo{Token: token.Status.Token})
}

// Grant gives a user rights in all namespaces, and waits until they count.
func (c *Cluster) Grant(user string, rules ...rbacv1.PolicyRule) error {
	name := metav1.ObjectMeta{Name: "grant-" + strings.ToLower(rand.Text())}
	// The marker shows when this very grant has reached the authorizer.
	role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: append(rules, Rule("harness", name.Name, "get"))}
	if _, err := c.Admin.RbacV1().ClusterRoles().Create(c.ctx, role, metav1.CreateOptions{}); err != nil {
		return err
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}
	if _, err := c.Admin.RbacV1().ClusterRoleBindings().Create(c.ctx, binding, metav1.CreateOptions{}); err != nil {
		return err
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Group: "harness", Resource: name.Name, Verb: "get"},
	}}
	return Eventually(func() error {
		answer, err := c.Admin.AuthorizationV1().SubjectAccessReviews().Create(c.ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return errors.New("the grant does not count yet")
		}
		return err
	})
}

// Namespace creates a namespace, unless it exists.
func (c *Cluster) Namespace(name string, labels map[string]string) error {
	_, err := c.Admin.CoreV1().Namespaces().Create(c.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Shell runs a bash command as this identity, with kubectl, helm and stsguard
// on its PATH. Further arguments are $1 and on.
func (c *Client) Shell(script string, args ...string) Result {
	result := Run(c.Command(script, args...))
	result.Command = strings.Join(append([]string{script}, args...), " ")
	return result
}

// Command is Shell, not yet started.
func (c *Client) Command(script string, args ...string) *exec.Cmd {
	// On a busy machine the servers must come first, or webhook calls would time out.
	cmd := exec.Command("nice", append([]string{"bash", "-o", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = Root()
	path := strings.Join([]string{filepath.Dir(c.cluster.Binary), os.Getenv("STSGUARD_TOOLS"), os.Getenv("PATH")}, ":")
	cmd.Env = append(os.Environ(), "PATH="+path, "KUBECONFIG="+c.Kubeconfig, "HOME="+c.cluster.Dir, "GORACE=atexit_sleep_ms=0", neverCollect)
	return cmd
}

// CommandIn returns the first such command in a message, on a line of its own or behind its label, or "false".
func CommandIn(message, prefix string) string {
	for line := range strings.Lines(message) {
		if _, rest, found := strings.Cut(": "+strings.TrimSpace(line), ": "+prefix); found {
			return prefix + rest
		}
	}
	return "false"
}
