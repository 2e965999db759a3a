package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/stsguard/stsguard/test/harness"
)

const specChanged = `package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": input.request.object.spec == input.request.oldObject.spec},
}
`

// serveBaseline runs one of the servers that stsguard is compared with.
func serveBaseline(kind, portText, certDir string) error {
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	ctrllog.SetLogger(logr.Discard())
	decoder := admission.NewDecoder(scheme.Scheme)
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: certDir})
	server.Register("/", map[string]http.Handler{
		"read": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			_, _ = io.WriteString(w, `{"response":{"allowed":true}}`)
		}),
		"empty": &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			return admission.Allowed("")
		})},
		"typed": &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			var old, updated appsv1.StatefulSet
			return admission.ValidationResponse(errors.Join(decoder.DecodeRaw(request.OldObject, &old), decoder.DecodeRaw(request.Object, &updated)) == nil, "")
		})},
	}[kind])
	return server.Start(context.Background())
}

// startBaseline starts a baseline as a process of its own, with the guard's certificate.
func (b *bench) startBaseline(kind string) (*harness.Process, string, error) {
	port, certDir := harness.FreePort(), b.guard.Root+"/etc/stsguard/tls"
	program, err := os.Executable()
	args := []string{"-baseline", kind, strconv.Itoa(port), certDir}
	if kind == "opa" {
		program, err = harness.Tool("opa")
		err = errors.Join(err, harness.WriteFiles(b.Dir, map[string][]byte{"policy.rego": []byte(specChanged)}))
		args = []string{"run", "--server", "--skip-version-check", "--log-level=error", "--addr=" + harness.Loopback(port),
			"--tls-cert-file=" + certDir + "/tls.crt", "--tls-private-key-file=" + certDir + "/tls.key", "policy.rego"}
	}
	if err != nil {
		return nil, "", err
	}
	process, err := harness.StartProcess(filepath.Join(b.Dir, kind+".log"), program, args...)
	if err != nil {
		return nil, "", err
	}
	return process, "https://" + harness.Loopback(port) + "/", process.WaitReady(func() error {
		connection, err := net.Dial("tcp", harness.Loopback(port))
		if err != nil {
			return err
		}
		return connection.Close()
	})
}
