package harness

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"etude/internal/agent/proxy"
	"etude/internal/task"
)

// Serve lets the agent reach a handler of etude's own under a name, until the
// session closes. Other users of the machine can reach it too, so it must ask
// for something that only the agent knows.
func (s *Session) Serve(ctx context.Context, name proxy.Address, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return task.HostFailuref("%s: %w", name, err)
	}
	s.proxy.Route(name, proxy.Address(listener.Addr().String()))
	var open sync.WaitGroup
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ConnState: func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			open.Add(1)
		case http.StateClosed, http.StateHijacked:
			open.Done()
		}
	}}
	open.Go(func() { _ = server.Serve(listener) })
	s.closers = append(s.closers, func() {
		_ = server.Close()
		open.Wait() // a request that was cut off is still charged
	})
	return nil
}
