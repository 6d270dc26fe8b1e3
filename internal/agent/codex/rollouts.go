package codex

import (
	"bufio"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"etude/internal/agent/harness"
)

const (
	readEvery = 200 * time.Millisecond
	// maxRead bounds the memory for a file that the agent can write.
	maxRead = 256 << 20
)

// rollouts reads the files in which Codex keeps each thread, those of subagents
// included. Its event stream has tokens only for a turn that completes, and no
// time for the end of a usage limit; these files have both.
type rollouts struct {
	session *harness.Session
	offsets map[string]int64
	// counted holds responses, since a forked thread repeats its parent's.
	counted map[string]bool
	// reset is when the last of the exhausted limits ends.
	reset time.Time
}

func newRollouts(session *harness.Session) *rollouts {
	return &rollouts{session: session, offsets: map[string]int64{}, counted: map[string]bool{}}
}

// follow reads as the files grow, and once more when it is stopped.
func (r *rollouts) follow() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(readEvery); ; {
			select {
			case <-ticks:
				r.read()
			case <-stopping:
				r.read()
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// Open never waits, as it would for a pipe that stood in a file's place.
func (r *rollouts) Open(name string) (fs.File, error) {
	return r.session.Home.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (r *rollouts) read() {
	names, _ := fs.Glob(r, ".codex/sessions/*/*/*/*.jsonl")
	for _, name := range names {
		r.readFile(name)
	}
}

func (r *rollouts) readFile(name string) {
	file, err := r.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	// Reading at an offset fails for a pipe, and so does not wait either.
	lines := bufio.NewReader(io.NewSectionReader(file.(io.ReaderAt), r.offsets[name], maxRead))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return // a line that is half written is read again next time
		}
		r.offsets[name] += int64(len(line))
		r.take(line)
	}
}

func (r *rollouts) take(line []byte) {
	type window struct {
		Used  float64 `json:"used_percent"`
		Reset int64   `json:"resets_at"`
	}
	var record struct {
		Type    string `json:"type"`
		Payload struct {
			Thread   string `json:"thread_id"`
			Response string `json:"response_id"`
			Usage    tokens `json:"usage"`
			Limits   *struct {
				Primary   window `json:"primary"`
				Secondary window `json:"secondary"`
			} `json:"rate_limits"`
		} `json:"payload"`
	}
	_ = json.Unmarshal(line, &record) // most records are of other shapes
	p := record.Payload
	if id := p.Thread + " " + p.Response; record.Type == "token_usage_record" && !r.counted[id] {
		r.counted[id] = true
		r.session.Meter.Add(p.Usage.usage())
	}
	if p.Limits == nil {
		return
	}
	r.reset = time.Time{}
	for _, w := range []window{p.Limits.Primary, p.Limits.Secondary} {
		if reset := time.Unix(w.Reset, 0); w.Used >= 100 && reset.After(r.reset) {
			r.reset = reset
		}
	}
}
