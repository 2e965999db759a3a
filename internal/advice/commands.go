package advice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func say(format string, args ...any) finding.Step {
	return finding.Step{Text: fmt.Sprintf(format, args...)}
}

func kindAndName(ref object.Ref) string { return finding.Name(ref.Kind) + "/" + finding.Name(ref.Name) }

// typeOf includes the group, as in cluster.postgresql.cnpg.io, because many operators have a kind named Cluster.
func typeOf(ref object.Ref) string { return strings.ToLower(ref.GroupKind().String()) }

func namespaceOf(ref object.Ref) string { return cmp.Or(ref.Namespace, "default") }

// Command returns a kubectl command on an owner or a release.
func Command(of object.Ref, verb string, args ...string) string {
	return object.Kubectl(verb, typeOf(of), of, args...)
}

// kubectl returns a command on an object of a built-in kind, which needs no group.
func kubectl(ref object.Ref, verb string, args ...string) string {
	return object.Kubectl(verb, strings.ToLower(ref.Kind), ref, args...)
}

func deletePod(namespace, name string) string {
	return kubectl(object.Ref{Kind: "Pod", Namespace: namespace, Name: name}, "delete")
}

// patchCommand names the API version too, as a field may have another path in the version that kubectl prefers.
func patchCommand(of object.Ref, patchType string, body any) string {
	resourceType := typeOf(of)
	if kind := schema.FromAPIVersionAndKind(of.APIVersion, of.Kind); kind.Version != "" {
		resourceType = strings.ToLower(kind.Kind) + "." + kind.Version + "." + kind.Group
	}
	encoded, _ := json.Marshal(body) // every value came from JSON
	return object.Kubectl("patch", resourceType, of, "--type="+patchType, "-p", string(encoded))
}

// switchCommands returns the commands that set an operator's pause switch on an owner, and that remove it.
func switchCommands(of object.Ref, by config.Switch) (pause, resume string) {
	switch {
	case by.Label != "":
		return Command(of, "label", "--overwrite", by.Label+"="+by.On()), Command(of, "label", by.Label+"-")
	case by.Annotation != "":
		pause = Command(of, "annotate", "--overwrite", by.Annotation+"="+by.On())
		return pause, Command(of, "annotate", by.Annotation+"-")
	}
	path, on := owner.ParsePath(by.Field, ""), field.String(by.Value)
	if by.Value == "" {
		on = field.NewNode([]byte("true"))
	}
	return patchCommand(of, "merge", mergePatch{}.set(path, on)), patchCommand(of, "merge", mergePatch{}.set(path, nil))
}

// Explain returns the stsguard explain command for a workload.
func Explain(ref object.Ref, flags ...string) string {
	words := []string{"stsguard", "explain", workload.ShortName(ref), "-n", namespaceOf(ref)}
	return text.Command(append(words, flags...)...)
}

func waitCommand(of object.Ref) string {
	words := []string{"stsguard", "wait", typeOf(of) + "/" + of.Name}
	if of.Namespace != "" {
		words = append(words, "-n", of.Namespace)
	}
	return text.Command(words...)
}

func argocd(verb string, application object.Ref, flags ...string) string {
	words := []string{"argocd", "app", verb, application.Namespace + "/" + application.Name}
	return text.Command(append(words, flags...)...)
}

func flux(verb string, release object.Ref, flags ...string) string {
	words := []string{"flux", verb, strings.ToLower(release.Kind), release.Name, "-n", release.Namespace}
	return text.Command(append(words, flags...)...)
}

// fluxFieldManager makes a new label or annotation outlive the next sync of a Kustomization,
// which removes the fields of kubectl's own managers.
const fluxFieldManager = " --field-manager=flux-client-side-apply"

// stopArgoCD comes without a command. An ApplicationSet or a parent application would put the sync policy back,
// and stsguard cannot see which policy to restore afterwards.
const stopArgoCD = "Argo CD undoes that at its next sync, which any commit can start, " +
	"so first switch off automated sync where the application is defined"

// suspendFlux returns the commands that suspend and resume the Flux object which deploys an owner.
// Both are "" for any other tool.
func suspendFlux(origin owner.Origin) (suspend, resume string) {
	if origin.Tool != owner.FluxHelmRelease && origin.Tool != owner.FluxKustomization {
		return "", ""
	}
	release := origin.Ref()
	release.Namespace = cmp.Or(release.Namespace, "flux-system")
	return flux("suspend", release), flux("resume", release)
}
