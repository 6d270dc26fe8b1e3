package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	socks "golang.org/x/net/proxy"
)

const connectWithin = 20 * time.Second

var dialer = &net.Dialer{Timeout: connectWithin}

// tunnel answers CONNECT, and copies bytes until either side or ctx ends.
func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, address Address) {
	far, err := p.dial(ctx, address)
	if err != nil {
		p.fail(w, address, err)
		return
	}
	defer far.Close()
	p.note(nil)
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.fail(w, address, err)
		return
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	ended := make(chan struct{}, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go relay(far, buffered)
	go relay(near, far)
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

func (p *Proxy) dial(ctx context.Context, address Address) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	upstream, err := p.upstream(&url.URL{Scheme: "https", Host: string(address)})
	switch {
	case err != nil:
		return nil, err
	case upstream == nil:
		return dialer.DialContext(ctx, "tcp", string(address))
	case upstream.Scheme == "http" || upstream.Scheme == "https":
		return connect(ctx, upstream, address)
	}
	through, err := socks.FromURL(upstream, dialer)
	if err != nil {
		return nil, err
	}
	return through.(socks.ContextDialer).DialContext(ctx, "tcp", string(address))
}

// connect asks the user's proxy for a tunnel.
func connect(ctx context.Context, upstream *url.URL, address Address) (net.Conn, error) {
	conn, err := dialer.DialContext(ctx, "tcp", string(addressOf(upstream)))
	if err != nil {
		return nil, fmt.Errorf("your proxy: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: string(address)}, Host: string(address), Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	reader := bufio.NewReader(conn)
	if err := handshake(conn, reader, request); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return bufferedConn{conn, reader}, nil
}

func handshake(w io.Writer, r *bufio.Reader, request *http.Request) error {
	if err := request.Write(w); err != nil {
		return fmt.Errorf("your proxy: %w", err)
	}
	response, err := http.ReadResponse(r, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return fmt.Errorf("your proxy: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	return nil
}

func refusal(response *http.Response) error {
	return fmt.Errorf("your proxy answered %s", response.Status)
}

// A bufferedConn keeps what a server sent right behind the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
