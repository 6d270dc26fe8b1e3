package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// serve starts a proxy whose user has the given proxy of their own, or none.
func serve(t *testing.T, upstream string, allowed ...Address) (*Proxy, string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, upstream)
	}
	t.Setenv("NO_PROXY", "near.invalid")
	p := New(allowed...)
	t.Cleanup(p.Close)
	return p, string(listen(t, p.ServeHTTP))
}

func listen(t *testing.T, handler http.HandlerFunc) Address {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Address(server.Listener.Addr().String())
}

func send(t *testing.T, proxy, text string) net.Conn {
	conn, err := net.Dial("tcp", proxy)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	return conn
}

// fetch asks for an address in plain HTTP and through a tunnel, and returns all that came back.
func fetch(t *testing.T, proxy string, address Address) []string {
	var answers []string
	for _, request := range []string{"GET http://%s/ HTTP/1.0\r\n\r\n", "CONNECT %s HTTP/1.0\r\n\r\nGET / HTTP/1.0\r\n\r\n"} {
		answer, _ := io.ReadAll(send(t, proxy, fmt.Sprintf(request, address)))
		answers = append(answers, string(answer))
	}
	return answers
}

func wantAll(t *testing.T, answers []string, want string) {
	t.Helper()
	for _, answer := range answers {
		if !strings.Contains(answer, want) {
			t.Errorf("no %q in %q", want, answer)
		}
	}
}

func TestReachesOnlyWhatIsListed(t *testing.T) {
	var reached atomic.Bool
	listed := listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	other := listen(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	p, proxy := serve(t, "", listed)
	p.Route("name.invalid:80", listed)
	wantAll(t, fetch(t, proxy, "name.invalid:80"), "hello")
	wantAll(t, fetch(t, proxy, listed), "hello")
	refused := fetch(t, proxy, other)
	wantAll(t, refused, "403 Forbidden")
	wantAll(t, refused, "agent.hosts")
	answer, _ := io.ReadAll(send(t, proxy, fmt.Sprintf("GET http://%s/ HTTP/1.0\r\nHost: %s\r\n\r\n", other, listed)))
	wantAll(t, []string{string(answer)}, "403 Forbidden")
	if reached.Load() {
		t.Error("reached a server that is not listed")
	}
}

// usersProxy answers for every host itself, if it is given the password.
func usersProxy(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwQHNz": // user:p@ss
		http.Error(w, "wrong: "+r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nupstream for "+r.Host)
		_, _ = http.ReadRequest(buffered.Reader)
	default:
		_, _ = io.WriteString(w, "upstream for "+r.Host)
	}
}

func TestGoesThroughTheUsersProxy(t *testing.T) {
	local := listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "direct") })
	p, proxy := serve(t, "http://user:p%40ss@"+string(listen(t, usersProxy)), "far.invalid:443", local)
	wantAll(t, fetch(t, proxy, "far.invalid:443"), "upstream for far.invalid:443")
	wantAll(t, fetch(t, proxy, "other.invalid:443"), "403 Forbidden")
	wantAll(t, fetch(t, proxy, local), "direct")
	answer, _ := io.ReadAll(send(t, proxy, "TRACE http://far.invalid:443/ HTTP/1.0\r\n\r\n"))
	wantAll(t, []string{string(answer)}, "403 Forbidden")

	exempt := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://near.invalid", nil)
	if upstream, err := p.upstream(exempt.URL); upstream != nil || err != nil {
		t.Errorf("NO_PROXY's host goes through %v, %v", upstream, err)
	}
}

func TestTellsOnlyTheUserAboutTheirProxy(t *testing.T) {
	p, proxy := serve(t, "http://user:wrong@"+string(listen(t, usersProxy)), "far.invalid:443")
	answers := fetch(t, proxy, "far.invalid:443")
	wantAll(t, answers, "502 Bad Gateway")
	if all := strings.Join(answers, ""); strings.Contains(all, "wrong") || strings.Contains(all, "Basic") {
		t.Errorf("the agent was told %q", all)
	}
	wantAll(t, []string{fmt.Sprint(p.Trouble())}, "your proxy answered 407")
}

func TestCloseEndsTunnels(t *testing.T) {
	arrived, ended := make(chan struct{}), make(chan struct{})
	far := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
		close(ended)
	})
	p, proxy := serve(t, "", far)
	near := bufio.NewReader(send(t, proxy, fmt.Sprintf("CONNECT %s HTTP/1.0\r\n\r\nGET / HTTP/1.0\r\n\r\n", far)))
	<-arrived
	p.Close()
	<-ended
	answer, _ := io.ReadAll(near)
	wantAll(t, []string{string(answer)}, "200 OK")
	wantAll(t, fetch(t, proxy, far), "503")
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]Address{
		"Example.org": "example.org:443", "example.org:80": "example.org:80", "[::1]:8080": "[::1]:8080",
		"": "", "https://example.org": "", "example.org/v1": "", "*.example.org": "", "example.org:99999": "", "a@example.org": "", "::1": "",
	} {
		if got, err := ParseHost(text); got != want || (err == nil) != (want != "") {
			t.Errorf("host %q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]Address{
		"http://example.org/v1": "example.org:80", "https://user:secret@example.org": "example.org:443", "example.org": "", "ftp://example.org": "",
	} {
		if got, err := ParseURL(text); got != want || (err == nil) != (want != "") {
			t.Errorf("URL %q: got %q, %v", text, got, err)
		}
	}
}
