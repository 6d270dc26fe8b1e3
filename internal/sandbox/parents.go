package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// parentStartup bounds a parent's imports, and each fork.
const parentStartup = time.Minute

// ErrNoCopy asks for the plain start, which is as safe and reports what is wrong.
// That needs new files, since a copy may have written to these before it failed.
var ErrNoCopy = errors.New("a warm copy did not start")

// Parents starts commands as copies of a warm process, which spares each its
// imports. A parent runs none of a command's own code, and every copy gets new
// namespaces, empty scratch folders and a keeper, so nothing passes from one to
// the next. python/etude/program/parent.py is the other side.
//
// The zero value is ready. It keeps as many parents as have been needed at once.
type Parents struct {
	mu   sync.Mutex
	idle []*parent
	// unable is set on a machine that lets bubblewrap make namespaces, but not its commands.
	unable bool
}

// A Fork says how a Spec's command can be a copy.
type Fork struct {
	// Args follow the command's own, and make it a parent.
	Args []string
	// Folder is the mount, read-only, that differs from one copy to the next.
	Folder Mount
	// Output stands for the Spec's Stdout and Stderr.
	Output *os.File
}

type parent struct {
	// kind tells apart those that do not see the same.
	kind    string
	demote  bool
	process *Process
	channel *net.UnixConn
}

// Start is box.Start, only faster where box is bubblewrap. After ErrNoCopy, call it
// on nil. The spec has Limits on processes, no proxy, and no mount that it can write.
func (ps *Parents) Start(ctx context.Context, box Sandbox, spec Spec, fork Fork) (*Process, error) {
	if b, can := box.(bubblewrap); can && ps != nil {
		return ps.fork(ctx, b, spec, fork)
	}
	spec.Mounts, spec.Stdout, spec.Stderr = append(slices.Clone(spec.Mounts), fork.Folder), fork.Output, fork.Output
	return box.Start(ctx, spec)
}

// Close ends the parents. No copy may be running.
func (ps *Parents) Close() {
	if ps == nil {
		return
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.idle {
		p.stop()
	}
	ps.idle = nil
}

func (ps *Parents) fork(ctx context.Context, b bubblewrap, spec Spec, fork Fork) (*Process, error) {
	kind := fmt.Sprintf("%q %q %v %q %q", spec.Argv, spec.Env, spec.Mounts, spec.Hide, fork.Args)
	p, unable := ps.take(kind)
	if unable {
		return nil, ErrNoCopy
	}
	var err error
	if p == nil {
		p, err = b.startParent(kind, spec, fork)
		defer func() {
			ps.mu.Lock()
			defer ps.mu.Unlock()
			ps.unable = ps.unable || err != nil && ctx.Err() == nil
		}()
	}
	if err != nil {
		return nil, ErrNoCopy
	}
	process, err := p.fork(spec, fork, func(sound bool) {
		if !sound {
			p.stop()
			return
		}
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.idle = append(ps.idle, p)
	})
	if err == nil {
		_ = process.line.SetReadDeadline(time.Now().Add(parentStartup))
		process, err = process.await(ctx, nil)
	}
	if err != nil {
		return nil, ErrNoCopy
	}
	return process, nil
}

func (ps *Parents) take(kind string) (p *parent, unable bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if at := slices.IndexFunc(ps.idle, func(p *parent) bool { return p.kind == kind }); at >= 0 {
		p = ps.idle[at]
		ps.idle = slices.Delete(ps.idle, at, at+1)
	}
	return p, p == nil && ps.unable
}

func (b bubblewrap) startParent(kind string, spec Spec, fork Fork) (*parent, error) {
	channel, far, err := SocketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	spec.Argv, spec.Files, spec.Limits = slices.Concat(spec.Argv, fork.Args), []*os.File{far}, Limits{}
	process, err := b.start(context.Background(), spec, plan{Sealed: true}, b.root, fork.Folder.Target)
	if err != nil {
		return nil, errors.Join(err, channel.Close())
	}
	return &parent{kind: kind, demote: b.root, process: process, channel: channel}, nil
}

// An order is what a parent needs to make one copy.
type order struct {
	Folder string `json:"folder"`
	// Keeper is the arguments of the copy's keeper, and Line its descriptor for etude.
	Keeper []string `json:"keeper"`
	Line   int      `json:"line"`
	// User is who the copy becomes, or 0 to stay who it is.
	User    int           `json:"user"`
	Rlimits map[int]int64 `json:"rlimits"`
	Filter  []byte        `json:"filter"`
}

// fork calls release once, when the parent is free again.
func (p *parent) fork(spec Spec, fork Fork, release func(sound bool)) (_ *Process, err error) {
	defer func() {
		if err != nil {
			release(false)
		}
	}()
	pl := plan{Limits: spec.Limits, Files: len(spec.Files), Sealed: true, Forked: true}
	encoded, _ := json.Marshal(pl)
	o := order{Folder: fork.Folder.Target, Keeper: []string{"etude", keeperArg, string(encoded), "-"}, Line: pl.lineFD(), Rlimits: resourceLimits(pl)}
	if p.demote {
		o.User = user
	}
	if o.Filter, err = compiledFilter(pl); err != nil {
		return nil, err
	}
	self, err := os.Open(ownBinary())
	if err != nil {
		return nil, err
	}
	defer self.Close()
	folder, err := os.Open(fork.Folder.Source)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	line, far, err := SocketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	var fds []int
	for _, file := range append([]*os.File{self, far, folder, fork.Output}, spec.Files...) {
		fds = append(fds, int(file.Fd()))
	}
	message, _ := json.Marshal(o)
	if _, _, err = p.channel.WriteMsgUnix(message, syscall.UnixRights(fds...), nil); err != nil {
		return nil, errors.Join(err, line.Close())
	}
	return &Process{line: line, done: make(chan struct{}), kill: p.process.Kill, reap: func() {
		// A zero says that the copy's keeper ended well, and has been reaped.
		status := []byte{1}
		_, _ = p.channel.Read(status)
		release(status[0] == 0)
	}}, nil
}

func (p *parent) stop() {
	p.process.Kill()
	p.process.Wait()
	_ = p.channel.Close()
}
