package harness

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Hang is the status of a fault that never answers.
const Hang = -1

// Proxy stands between the guard and the API server, to count calls and to inject faults.
type Proxy struct {
	cluster *Cluster
	server  *httptest.Server

	mu          sync.Mutex
	calls       []string
	faultPath   string
	faultStatus int
}

func (c *Cluster) newProxy() *Proxy {
	target, _ := url.Parse(c.server) // built by us
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.ca)
	quiet := log.New(io.Discard, "", 0)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	forward.FlushInterval, forward.ErrorLog = -1, quiet

	p := &Proxy{cluster: c}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch status := p.note(r); status {
		case 0:
			forward.ServeHTTP(w, r)
		case Hang:
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		default:
			http.Error(w, "injected fault", status)
		}
	}))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	c.onStop(p.server.Close)
	return p
}

func (p *Proxy) note(r *http.Request) (faultStatus int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, r.Method+" "+r.URL.RequestURI())
	if strings.HasSuffix(r.URL.Path, p.faultPath) {
		return p.faultStatus
	}
	return 0
}

// Break answers the requests whose path has the suffix with a status. Status 0 mends it.
func (p *Proxy) Break(pathSuffix string, status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faultPath, p.faultStatus = pathSuffix, status
}

// Calls returns every request so far, as "GET /path".
func (p *Proxy) Calls() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (p *Proxy) carry(client *Client) (*Client, error) {
	return p.cluster.newClient(p.server.URL, ServerCA(p.server), &clientcmdapi.AuthInfo{Token: client.Config.BearerToken})
}

// ServerCA returns the PEM that makes a client trust a test server.
func ServerCA(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
