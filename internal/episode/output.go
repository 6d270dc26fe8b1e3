package episode

import (
	"os"
	"strings"
	"sync"
	"syscall"
)

// output collects what a program prints. Whatever was written before a call is
// in hand by the time take returns, so prints and calls keep their order.
type output struct {
	pipe    *os.File
	raw     syscall.RawConn
	mu      sync.Mutex
	pending []byte
	total   int
}

// newOutput returns the file for the program to write to as well.
func newOutput() (*output, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	raw, err := r.SyscallConn()
	return &output{pipe: r, raw: raw}, w, err
}

// watch keeps the pipe from filling, until it ends or floods.
func (o *output) watch(flooded func()) {
	_ = o.raw.Read(o.drain)
	if o.flooded() {
		flooded()
	}
}

// drain reads what is there without waiting, and reports whether that was all.
func (o *output) drain(fd uintptr) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	var chunk [16 << 10]byte
	for o.total <= maxOutputMB<<20 {
		n, err := syscall.Read(int(fd), chunk[:])
		if n <= 0 {
			return err != syscall.EAGAIN
		}
		o.pending = append(o.pending, chunk[:n]...)
		o.total += n
	}
	return true
}

// take returns what was printed since the last take.
func (o *output) take() string {
	_ = o.raw.Control(func(fd uintptr) { o.drain(fd) })
	o.mu.Lock()
	defer o.mu.Unlock()
	text := strings.ToValidUTF8(string(o.pending), "\uFFFD")
	o.pending = nil
	return text
}

func (o *output) flooded() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total > maxOutputMB<<20
}
