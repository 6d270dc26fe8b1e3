// Package xpolicy serves a policy to XPolicyLab's clients. The policy stays in its
// sandbox, and whatever it does, a client gets actions that it can play.
package xpolicy

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// DefaultPatience is half of the time that a client waits for a reply.
const DefaultPatience = time.Minute

const (
	// maxMessageBytes fits a batch of ten observations with depth several times over.
	maxMessageBytes = 512 << 20
	// maxWaiting bounds the requests that a client can send ahead of its replies.
	maxWaiting = 16
)

// A Server has its fields set before Serve. Hooks may be nil. Those of different
// episodes may run at once, and the client waits for them.
type Server struct {
	Player  episode.Player
	Program task.Program
	Bounds  Bounds
	// Patience bounds each act. If 0, it is DefaultPatience.
	Patience time.Duration

	// Calls answer further func_names. They get the call's obs, and return its result.
	// Older clients forward none but prepare_case, which may be among them.
	Calls map[string]func(s *Session, obs any) (any, error)
	// Observed sees each observation as it arrives, a JPEG still encoded. It may
	// keep it, or change what the policy will get.
	Observed func(e *Episode, obs wire.Map)
	// Acted sees each chunk as it is sent, and the observation that it answers.
	Acted func(e *Episode, obs wire.Map, actions []Action)
	// Printed gets what a policy printed, after each act.
	Printed func(e *Episode, text string)
	// Failed hears at once of an episode's Fault or Err.
	Failed func(e *Episode)
	// Ended gets each episode at its end: a reset, a trial_end, Session.End, the
	// client's leaving, or the end of Serve.
	Ended func(e *Episode)
	// Refused hears of each error that a client is sent.
	Refused func(err error)
}

// A service is one call of Serve.
type service struct {
	*Server
	ctx      context.Context
	instance string
	clients  clients
	replies  replies
}

// Serve takes over the listener until ctx ends, and then returns nil once every
// policy is gone and Ended has run.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	v := &service{Server: s, ctx: ctx, instance: rand.Text()}
	var serving sync.RWMutex // shared by the connections
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if ctx.Err() == nil {
				v.accept(w, r)
			}
		}),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err := server.Serve(listener)
	stop()
	serving.Lock()
	defer serving.Unlock()
	v.clients.dismissAll()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (v *service) accept(w http.ResponseWriter, r *http.Request) {
	// Only a browser sends one, and any page that it shows could reach loopback.
	if _, fromPage := r.Header["Origin"]; fromPage {
		http.Error(w, "this server takes no requests from browsers", http.StatusForbidden)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	defer context.AfterFunc(v.ctx, func() { _ = conn.CloseNow() })()
	conn.SetReadLimit(maxMessageBytes)

	// Pings are answered only while someone reads, so another goroutine does the work.
	requests := make(chan frame, maxWaiting)
	go func() {
		defer close(requests)
		receive(conn, requests)
	}()
	c := connection{service: v}
	defer c.leave(false)
	for data := range requests {
		if reply := c.answer(data); reply == nil {
			_ = conn.Close(websocket.StatusNormalClosure, "")
		} else {
			_ = conn.Write(context.Background(), websocket.MessageBinary, reply)
		}
	}
}

// A connection stays with one client's Session while its requests name that.
type connection struct {
	*service
	client *client
}

func (c *connection) leave(forGood bool) {
	if c.client != nil {
		c.clients.leave(c.client, forGood)
		c.client = nil
	}
}

// answer returns nil for a request to close.
func (c *connection) answer(data frame) []byte {
	decoded, err := Decode(data.Bytes())
	request, _ := decoded.(wire.Map)
	if err == nil && (request["message_type"] == nil || request["message_id"] == nil || request["evaluation_id"] == nil) {
		err = errors.New("a request is a map with message_type, message_id and evaluation_id")
	}
	if err != nil {
		return c.reply(request, "", nil, refusal{"invalid_frame", err})
	}
	evaluation := id(request, "evaluation_id")
	if c.client == nil || c.client.id != evaluation {
		c.leave(false)
		c.client = c.clients.join(c.ctx, c.Server, evaluation)
	}
	switch wire.Get[string](request, "message_type") {
	case "hello":
		return c.reply(request, "hello_ack", wire.Map{"ok": true, "server": "xpolicylab_policy_server", "server_instance_id": c.instance}, nil)
	case "heartbeat":
		return c.reply(request, "heartbeat_ack", wire.Map{"ok": true}, nil)
	case "close":
		c.leave(true)
		return nil
	}
	return c.replies.once([2]string{evaluation, id(request, "message_id")}, func() []byte {
		kind, payload, err := c.client.respond(request, data)
		return c.reply(request, kind, payload, err)
	})
}

func (v *service) reply(request wire.Map, kind string, payload wire.Map, err error) []byte {
	if err != nil && v.Refused != nil {
		v.Refused(err)
	}
	return envelope(request, kind, payload, err)
}
