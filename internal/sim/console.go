package sim

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"sync"
)

// A Console is a client's standard input and output, carried over its socket.
// Were etude handed the files instead, reading a terminal would stop it, and
// nothing could interrupt a read.
type Console struct {
	conn   net.Conn
	asked  sync.Once
	input  *io.PipeReader
	supply *io.PipeWriter
}

func newConsole(conn net.Conn) *Console {
	c := &Console{conn: conn}
	c.input, c.supply = io.Pipe()
	return c
}

// Read asks for the input only now, since most commands must leave it to the rest of a script.
func (c *Console) Read(p []byte) (int, error) {
	c.asked.Do(func() { _ = json.NewEncoder(c.conn).Encode(map[string]bool{"read": true}) })
	return c.input.Read(p)
}

// Write prints at once, ahead of the Answer.
func (c *Console) Write(p []byte) (int, error) {
	if err := json.NewEncoder(c.conn).Encode(map[string][]byte{"write": append([]byte{}, p...)}); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close ends any Read.
func (c *Console) Close() error { return c.input.Close() }

// receive passes on the input, in the pieces that sim.py sends, until the client goes away.
func (c *Console) receive() {
	defer c.supply.CloseWithError(io.ErrUnexpectedEOF)
	var size uint16
	for binary.Read(c.conn, binary.BigEndian, &size) == nil {
		if size == 0 {
			_ = c.supply.Close()
		} else if _, err := io.CopyN(c.supply, c.conn, int64(size)); err != nil {
			break
		}
	}
	_, _ = io.Copy(io.Discard, c.conn)
}
