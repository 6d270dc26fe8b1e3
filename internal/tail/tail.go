// Package tail keeps the end of a process's output, however much there is.
package tail

import (
	"fmt"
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
	b.data = append(b.data, p[max(0, len(p)-b.size):]...)
	b.data = b.data[max(0, len(b.data)-b.size):]
	return len(p), nil
}

// Take returns the end of what was written since the last Take.
func (b *Buffer) Take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := strings.ToValidUTF8(string(b.data), "")
	b.data = nil
	return text
}

// LastLine returns the line that ends a traceback or a log, cut to fit in an error.
func LastLine(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
}
