// Package tail keeps the end of a process's output, however much there is.
package tail

import (
	"strings"
	"sync"
)

// A Buffer is an io.Writer that several goroutines may use.
type Buffer struct {
	mu   sync.Mutex
	size int
	data []byte
}

// New returns a Buffer that keeps the last size bytes.
func New(size int) *Buffer { return &Buffer{size: size} }

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	b.data = b.data[max(0, len(b.data)-b.size):]
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.ToValidUTF8(string(b.data), "")
}
