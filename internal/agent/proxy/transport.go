package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Transport returns the proxy's way out, for a server of etude's own that
// speaks for the agent. Its failures are the proxy's Trouble.
func (p *Proxy) Transport(roots *x509.CertPool) http.RoundTripper {
	inner := &http.Transport{
		Proxy: p.plain.Proxy, DialContext: dialer.DialContext, ForceAttemptHTTP2: true,
		TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: connectWithin,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return refusal(response)
			}
			return nil
		},
	}
	context.AfterFunc(p.life, inner.CloseIdleConnections)
	return transport{p, inner}
}

type transport struct {
	proxy *Proxy
	inner http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.inner.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		response, err = nil, errors.Join(refusal(response), response.Body.Close())
	}
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	if err == nil {
		t.proxy.beyond = nil
	} else if r.Context().Err() == nil {
		t.proxy.beyond = fmt.Errorf("%s: %w", addressOf(r.URL), err)
	}
	return response, err
}
