package apistub

import (
	"encoding/base64"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// Certificate returns a new chain for a host, in base64.
func Certificate(host string) string {
	chain, _, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	return base64.StdEncoding.EncodeToString(must(chain, err))
}

var (
	guardCertificate = sync.OnceValue(func() string { return Certificate("stsguard.stsguard-system.svc") })
	clientConfig     = regexp.MustCompile(`(?m)^( +)clientConfig:\n`)
)

// Installed returns the objects of the plain manifests, with the certificate that a running guard gives them.
// Each pair in edits replaces the first match of an expression, which must have one.
func Installed(t *testing.T, manifests string, edits ...string) []string {
	t.Helper()
	content, err := os.ReadFile(manifests)
	require.NoError(t, err)
	all := clientConfig.ReplaceAllString(string(content), "${0}${1}  caBundle: "+guardCertificate()+"\n")
	all = strings.Replace(all, "\nkind: Secret\n", "\nkind: Secret\ndata: {tls.crt: "+guardCertificate()+"}\n", 1)
	for edit := range slices.Chunk(edits, 2) {
		span := regexp.MustCompile(edit[0]).FindStringIndex(all)
		require.NotNil(t, span, edit[0])
		all = all[:span[0]] + edit[1] + all[span[1]:]
	}
	return slices.DeleteFunc(strings.Split(all, "\n---\n"), func(document string) bool { return !strings.Contains(document, "kind: ") })
}
