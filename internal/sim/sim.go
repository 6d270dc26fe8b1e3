// Package sim is the line from a sandbox back to etude: a client that knows
// nothing, and the socket on which it is answered.
package sim

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/kballard/go-shellquote"

	"etude/internal/git"
)

// client is not etude's binary, which holds the hosts' source.
//
//go:embed sim.py
var client []byte

// Bounds on what a sandbox can make etude hold.
const (
	maxRequestKB   = 256
	maxConnections = 32
)

// A Request is one use of sim.
type Request struct {
	Args []string `json:"args"`
	Dir  string   `json:"dir"`
	// Streams are the client's standard input, output and error, for `sim exec`.
	Streams []*os.File `json:"-"`
	// Console is the client's standard input and output, for any other command.
	Console *Console `json:"-"`
}

// An Answer is what the client prints, and its exit status.
type Answer struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Exit   int    `json:"exit"`
}

// A Handler answers a request. Its context ends if the client goes away.
type Handler func(ctx context.Context, request Request) Answer

// Script returns a file for a folder on PATH, which runs a command with its own arguments added.
func Script(command string) git.File {
	return git.File{Mode: git.Executable, Data: []byte("#!/bin/sh\n" + command + " \"$@\"\n")}
}

// Serve puts bin/sim in dir, which the sandbox sees at seen, and answers it
// until stop is called or ctx ends. stop returns when every handler has.
func Serve(ctx context.Context, dir, seen, python string, handle Handler) (stop func(), err error) {
	err = git.Files{
		"sim.py":  {Mode: git.Regular, Data: client},
		"bin/sim": Script(shellquote.Join("exec", python, "-I", "-S", filepath.Join(seen, "sim.py"))),
	}.WriteFolder(dir)
	if err != nil {
		return nil, err
	}
	listener, err := listen(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var busy sync.WaitGroup
	room := make(chan struct{}, maxConnections)
	busy.Go(func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			room <- struct{}{}
			busy.Go(func() {
				answer(ctx, conn, handle)
				<-room
			})
		}
	})
	return func() {
		cancel()
		busy.Wait()
	}, nil
}

func listen(dir string) (*net.UnixListener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	// Through the descriptor, since a socket's path may have only 107 bytes.
	address := &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd())}
	if runtime.GOOS != "linux" {
		address.Name = filepath.Join(dir, "socket")
	}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	// Other users can enter the folder, and connect if the umask lets them.
	if err := os.Chmod(address.Name, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func answer(ctx context.Context, conn *net.UnixConn, handle Handler) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := Request{Streams: receiveStreams(conn)}
	defer func() {
		for _, stream := range request.Streams {
			_ = stream.Close()
		}
	}()
	reply := Answer{Exit: 2, Stderr: fmt.Sprintf("sim: the arguments are longer than %d KB\n", maxRequestKB)}
	if json.NewDecoder(io.LimitReader(conn, maxRequestKB<<10)).Decode(&request) == nil {
		listening, hangUp := context.WithCancel(ctx)
		defer hangUp()
		request.Console = newConsole(conn)
		defer request.Console.Close()
		go func() {
			request.Console.receive()
			hangUp()
		}()
		reply = handle(listening, request)
	}
	_ = json.NewEncoder(conn).Encode(reply)
}

// receiveStreams reads the byte that opens a request, and the files that come with it.
func receiveStreams(conn *net.UnixConn) (streams []*os.File) {
	rights := make([]byte, syscall.CmsgSpace(3*4))
	_, size, _, _, _ := conn.ReadMsgUnix(make([]byte, 1), rights)
	messages, _ := syscall.ParseSocketControlMessage(rights[:max(0, size)])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		for _, fd := range fds {
			streams = append(streams, os.NewFile(uintptr(fd), "stream"))
		}
	}
	return streams
}
