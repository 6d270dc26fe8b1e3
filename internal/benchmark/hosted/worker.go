package hosted

import (
	"context"
	"net"
	"os"
	"strings"
	"time"

	"etude/internal/episode/wire"
	"etude/internal/sandbox"
	"etude/internal/setup"
	"etude/internal/tail"
	"etude/internal/task"
	"etude/internal/temp"
)

// patience bounds any one answer. The longest, a video, takes well under a minute.
const patience = 5 * time.Minute

// A worker is one host process, warm between episodes.
type worker struct {
	process *sandbox.Process
	channel *net.UnixConn
	log     *tail.Buffer
	// task is the one whose scene it last loaded.
	task string
}

func startWorker(env setup.Environment) (*worker, error) {
	// The host is trusted. It gets a keeper only so that it never outlives etude.
	ctx := context.Background()
	box, err := sandbox.Open(ctx, sandbox.None)
	if err != nil {
		return nil, err
	}
	// A host that is killed while it films leaves its files behind.
	scratch, err := temp.Mkdir("host")
	if err != nil {
		return nil, err
	}
	channel, far, err := sandbox.SocketPair()
	if err != nil {
		return nil, &task.HostFailure{Err: err}
	}
	defer far.Close()
	w := &worker{channel: channel, log: tail.New(4096)}
	w.process, err = box.Start(ctx, sandbox.Spec{
		Argv: []string{env.Python.Exe, "-S", "-m", "etude.host"}, Dir: env.Code,
		// The lean loop calls nothing that numba compiles, and compiling takes seconds.
		Env:    append(env.HostEnv(), "NUMBA_DISABLE_JIT=1", "TMPDIR="+scratch),
		Stdout: w.log, Stderr: w.log, Files: []*os.File{far},
	})
	if err != nil {
		_ = channel.Close()
		return nil, err
	}
	return w, nil
}

// Ask implements episode.Host. After an error the worker is stopped.
func (w *worker) Ask(ctx context.Context, request wire.Map) (wire.Map, error) {
	defer context.AfterFunc(ctx, w.process.Kill)()
	_ = w.channel.SetDeadline(time.Now().Add(patience))
	var answer wire.Map
	err := wire.Write(w.channel, request)
	if err == nil {
		answer, err = wire.Read(w.channel)
	}
	failure := wire.Get[string](answer, "failure")
	if err == nil && failure == "" && ctx.Err() == nil {
		return answer, nil
	}
	w.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure != "" {
		return nil, task.HostFailuref("%s", failure)
	}
	reason := err.Error()
	// Without a traceback, the log ends in some warning that explains nothing.
	if log := w.log.Take(); strings.Contains(log, "\n  File ") {
		reason = tail.LastLine(log)
	}
	return nil, task.HostFailuref("the simulator stopped answering (%s); `etude doctor` checks it", reason)
}

func (w *worker) stop() {
	w.process.Kill()
	w.process.Wait()
	_ = w.channel.Close()
}
