package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"golang.org/x/net/netutil"

	"etude/internal/readout"
	"etude/internal/task"
)

// Bounds on what an agent can make the service hold.
const (
	maxRequestBytes = 64 << 10
	maxConnections  = 32
)

var errStillGoing = errors.New("timed out, and the run is still going: `sim wait` picks it up, `sim stop` ends it")

type answer struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Exit   int    `json:"exit"`
}

// serve answers sim on a socket among the tools.
func (w *Workspace) serve(ctx context.Context) error {
	dir, err := os.Open(w.tools)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Through the descriptor, since a socket's path may have only 107 bytes.
	address := &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	limited := netutil.LimitListener(listener, maxConnections)
	ctx, w.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = limited.Close() })
	w.busy.Go(func() {
		for conn, err := limited.Accept(); err == nil; conn, err = limited.Accept() {
			w.busy.Go(func() { w.handle(ctx, conn) })
		}
	})
	return nil
}

func (w *Workspace) handle(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var args []string
	if json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&args) != nil {
		_ = json.NewEncoder(conn).Encode(w.explain(task.Misusef("the arguments are longer than %d KB", maxRequestBytes>>10)))
		return
	}
	// A command ends with its client. A run that it started goes on.
	listening, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		hangUp()
	}()
	var stdout strings.Builder
	root := w.commands(ctx)
	root.SetArgs(append([]string{}, args...)) // never nil, which would mean etude's own
	root.SetOut(&stdout)
	root.SetErr(&stdout)
	reply := w.explain(root.ExecuteContext(listening))
	reply.Stdout = stdout.String()
	_ = json.NewEncoder(conn).Encode(reply)
}

// explain words an error for the agent. Only errors written for it get
// through, since the others name paths of the host.
func (w *Workspace) explain(err error) answer {
	say := func(code int, text string) answer {
		return answer{Exit: code, Stderr: "sim: " + readout.Line(text) + "\n"}
	}
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return answer{}
	case task.IsMisuse(err):
		return say(2, err.Error())
	case errors.Is(err, task.ErrBudget):
		return say(1, err.Error())
	case errors.Is(err, errStillGoing):
		return say(124, errStillGoing.Error())
	}
	w.options.Say("sim: " + err.Error())
	return say(3, "host failure: the simulator failed, through no fault of your program. Try again; if it persists, stop and say so")
}
