package certs

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The Secret's keys, besides tls.crt and tls.key.
const (
	bundleKey   = "ca.crt"
	nextCertKey = "next.crt"
	nextKeyKey  = "next.key"
	trustedKey  = "next.trusted-since"
)

const maxOverlap = time.Hour

// keyring is the content of the Secret. A new certificate waits in next until
// the API server has trusted its CA for a while, and a CA stays in the bundle
// until it expires, so whichever certificate a replica serves is trusted.
type keyring struct {
	current, next pair
	bundle        []byte
	trustedSince  time.Time
}

func keyringOf(data map[string][]byte) keyring {
	ring := keyring{
		current: pair{data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]},
		next:    pair{data[nextCertKey], data[nextKeyKey]},
		bundle:  data[bundleKey],
	}
	ring.trustedSince, _ = time.Parse(time.RFC3339Nano, string(data[trustedKey])) // zero until the next CA is trusted
	return ring
}

func (k keyring) data() map[string][]byte {
	data := map[string][]byte{bundleKey: k.bundle}
	data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey] = k.current.cert, k.current.key
	if k.next.cert != nil {
		data[nextCertKey], data[nextKeyKey] = k.next.cert, k.next.key
	}
	if !k.trustedSince.IsZero() {
		data[trustedKey] = []byte(k.trustedSince.UTC().Format(time.RFC3339Nano))
	}
	return data
}

// rotation is the rules by which a keyring moves on.
type rotation struct {
	dnsName  string
	validity time.Duration
}

// advance takes at most one step. served is what this replica uses now, and
// published says that every webhook has the stored bundle.
func (r rotation) advance(ring, served keyring, published bool, now time.Time) (keyring, error) {
	ring.bundle = mergeBundles(now, ring.bundle)
	current, currentGood := ring.current.load(ring.bundle, r.dnsName, now)
	_, nextGood := ring.next.load(ring.bundle, r.dnsName, now)
	trustedLongEnough := !ring.trustedSince.IsZero() && now.Sub(ring.trustedSince) >= min(r.validity/10, maxOverlap)
	switch {
	case nextGood && !currentGood, nextGood && trustedLongEnough:
		return keyring{current: ring.next, bundle: ring.bundle}, nil
	case nextGood && !published:
		ring.trustedSince = time.Time{}
		return ring, nil
	case nextGood && ring.trustedSince.IsZero():
		ring.trustedSince = now
		return ring, nil
	case nextGood, currentGood && current.Leaf.NotAfter.Sub(now) > r.validity/3:
		return ring, nil
	}

	fresh, ca, err := issue(r.dnsName, now, r.validity)
	if _, servedGood := served.current.load(served.bundle, r.dnsName, now); !currentGood && servedGood {
		// The Secret was emptied under running replicas: replace what they serve gently.
		ring.current, ring.bundle, currentGood = served.current, mergeBundles(now, ring.bundle, served.bundle), true
	}
	if !currentGood {
		return keyring{current: fresh, bundle: mergeBundles(now, ring.bundle, ca)}, err
	}
	return keyring{current: ring.current, next: fresh, bundle: mergeBundles(now, ring.bundle, ca)}, err
}
