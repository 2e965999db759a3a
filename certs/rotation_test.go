package certs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhateverAReplicaServesIsTrusted(t *testing.T) {
	const day = 24 * time.Hour
	rules, now := rotation{"guard.test", 30 * day}, time.Now()
	var ring keyring
	distinct := map[string]bool{}
	for range 100 * 4 {
		// The API server and another replica may each be one step behind.
		behind := ring
		next, err := rules.advance(ring, ring, true, now)
		require.NoError(t, err)
		ring = keyringOf(next.data())
		for _, served := range []keyring{behind, ring} {
			for _, trusted := range []keyring{behind, ring} {
				_, good := served.current.load(trusted.bundle, rules.dnsName, now)
				require.True(t, good || behind.bundle == nil)
			}
		}
		distinct[string(ring.current.cert)], now = true, now.Add(day/4)
		require.Less(t, len(ring.bundle), 2000)
	}
	require.Len(t, distinct, 5)
}

func TestAnUnpublishedCertificateIsNotServed(t *testing.T) {
	rules, now := rotation{"guard.test", 30 * time.Hour}, time.Now()
	first, err := rules.advance(keyring{}, keyring{}, false, now)
	require.NoError(t, err)
	ring := first
	for hour := range 30 {
		ring, err = rules.advance(ring, ring, false, now.Add(time.Duration(hour)*time.Hour))
		require.NoError(t, err)
		require.Equal(t, first.current, ring.current)
	}
}

func TestAnUnusableSecretIsReplaced(t *testing.T) {
	rules, now := rotation{"guard.test", time.Hour}, time.Now()
	expired, err := rules.advance(keyring{}, keyring{}, true, now.Add(-2*time.Hour))
	require.NoError(t, err)
	misnamed, err := rotation{"other.test", time.Hour}.advance(keyring{}, keyring{}, true, now)
	require.NoError(t, err)
	for _, broken := range []keyring{expired, misnamed, keyringOf(map[string][]byte{"tls.crt": []byte("half"), "ca.crt": []byte("x")})} {
		ring, err := rules.advance(broken, keyring{}, true, now)
		require.NoError(t, err)
		_, good := ring.current.load(ring.bundle, rules.dnsName, now)
		require.True(t, good)
	}
}
