// Package proxy is an agent's only network: an HTTP proxy that reaches the
// listed addresses, through the user's own proxy if there is one.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"golang.org/x/net/http/httpproxy"
)

// A Proxy is a handler for sandbox.Spec.Proxy.
type Proxy struct {
	// routes leads from each address that is allowed to the one that is dialled.
	routes   map[Address]Address
	upstream func(*url.URL) (*url.URL, error)
	plain    *http.Transport

	// life ends the tunnels, which a closing http.Server no longer knows about.
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup

	mu      sync.Mutex
	trouble error
	// beyond is the Transport's trouble, which reaching etude's own server must not clear.
	beyond error
}

// New returns a proxy that allows some addresses. It reads the user's
// HTTPS_PROXY, HTTP_PROXY and NO_PROXY; loopback is always reached directly.
func New(allowed ...Address) *Proxy {
	p := &Proxy{routes: map[Address]Address{}, upstream: httpproxy.FromEnvironment().ProxyFunc()}
	for _, address := range allowed {
		p.Route(address, address)
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.plain = &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return p.upstream(r.URL) },
		DialContext:        dialer.DialContext,
		DisableKeepAlives:  true,
		DisableCompression: true,
	}
	return p
}

// Route allows a name, and leads it to an address. Call it before serving.
func (p *Proxy) Route(name, to Address) { p.routes[name] = to }

// Close returns when every tunnel and request has ended.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.serving.Wait()
}

// Trouble returns why the latest connection to an allowed address failed, or
// nil if it did not. It is for the user: the agent is told no details, since
// they may describe the user's proxy.
func (p *Proxy) Trouble() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.beyond, p.trouble)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.enter() {
		http.Error(w, "etude: the attempt is over", http.StatusServiceUnavailable)
		return
	}
	defer p.serving.Done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()

	switch address, allowed := p.routes[addressOf(r.URL)]; {
	case !allowed:
		http.Error(w, fmt.Sprintf("etude: agents may not reach %s; the user can list it under agent.hosts", addressOf(r.URL)), http.StatusForbidden)
	case r.Method == http.MethodTrace:
		// The user's proxy could answer with the request, credentials and all.
		http.Error(w, "etude: agents may not use TRACE", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(ctx, w, address)
	default:
		p.forward(w, r.WithContext(ctx), address)
	}
}

func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return false
	}
	p.serving.Add(1)
	return true
}

func (p *Proxy) note(trouble error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trouble = trouble
}

func (p *Proxy) fail(w http.ResponseWriter, address Address, err error) {
	if !errors.Is(err, context.Canceled) {
		p.note(fmt.Errorf("%s: %w", address, err))
	}
	http.Error(w, fmt.Sprintf("etude: %s cannot be reached", address), http.StatusBadGateway)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, address Address) {
	forwarder := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Host = string(address) },
		Transport:     p.plain,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, address, err) },
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusProxyAuthRequired {
				return refusal(response)
			}
			p.note(nil)
			return nil
		},
	}
	forwarder.ServeHTTP(w, r)
}
