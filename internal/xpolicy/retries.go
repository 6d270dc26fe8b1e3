package xpolicy

import (
	"context"
	"sync"
	"time"
)

const (
	// linger is as long as a client goes on trying to connect again.
	linger      = 15 * time.Minute
	keptReplies = 256
)

// clients keeps each Session for its client to come back to.
type clients struct {
	mu   sync.Mutex
	byID map[string]*client
}

type client struct {
	*Session
	id          string
	connections int
	expiry      *time.Timer
}

func (all *clients) join(ctx context.Context, server *Server, id string) *client {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID == nil {
		all.byID = map[string]*client{}
	}
	c := all.byID[id]
	if c == nil {
		c = &client{id: id, Session: &Session{ctx: ctx, server: server, episodes: map[int]*Episode{}}}
		c.expiry = time.AfterFunc(linger, func() { all.dismiss(c) })
		all.byID[id] = c
	}
	c.expiry.Stop()
	c.connections++
	return c
}

func (all *clients) leave(c *client, forGood bool) {
	all.mu.Lock()
	if c.connections--; c.connections == 0 {
		c.expiry.Reset(linger)
	}
	all.mu.Unlock()
	if forGood {
		all.dismiss(c)
	}
}

// dismiss ends a client's episodes, unless it is connected.
func (all *clients) dismiss(c *client) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.connections == 0 && all.byID[c.id] == c {
		c.expiry.Stop()
		delete(all.byID, c.id)
		c.reset()
	}
}

func (all *clients) dismissAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, c := range all.byID {
		c.expiry.Stop()
		c.reset()
	}
	clear(all.byID)
}

// replies lets a request that is sent again have the first one's reply, even while
// that is being made.
type replies struct {
	mu    sync.Mutex
	byID  map[[2]string]func() []byte
	order [keptReplies][2]string
	next  int
}

func (r *replies) once(id [2]string, answer func() []byte) []byte {
	r.mu.Lock()
	if r.byID == nil {
		r.byID = map[[2]string]func() []byte{}
	}
	reply := r.byID[id]
	if reply == nil {
		// Once it has run, it lets go of answer, and so of the observation.
		reply = sync.OnceValue(answer)
		delete(r.byID, r.order[r.next])
		r.byID[id], r.order[r.next], r.next = reply, id, (r.next+1)%keptReplies
	}
	r.mu.Unlock()
	return reply()
}
