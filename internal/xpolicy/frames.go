package xpolicy

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/coder/websocket"
)

// piece is read at a time, so that it is unmasked while in the processor's
// cache, and while the client sends the next.
const piece = 128 << 10

// A frame is a message's bytes, which its decoded arrays share.
type frame = *bytes.Buffer

// spare holds large frames. A new one for each observation would cost more than all else.
var spare = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// receive passes on binary messages until the connection ends.
func receive(conn *websocket.Conn, requests chan<- frame) {
	large := 0 // the last observation's size, which the next will have too
	for {
		kind, reader, err := conn.Reader(context.Background())
		if err != nil {
			return
		}
		message := new(bytes.Buffer)
		if _, err = io.CopyN(message, reader, 4<<10); err == nil {
			head := message.Bytes()
			message = spare.Get().(frame)
			message.Reset()
			message.Grow(large + piece)
			for message.Write(head); err == nil; {
				_, err = io.CopyN(message, reader, piece)
			}
			large = message.Len()
		}
		if err != io.EOF { //nolint:errorlint // a wrapped EOF is a message cut short
			return
		}
		if kind == websocket.MessageBinary {
			requests <- message
		}
	}
}

// recycle spares the frames of earlier requests that hold no episode's observation.
func (s *Session) recycle() {
	if s.server.Observed != nil || s.server.Acted != nil || s.server.Calls != nil {
		return // a hook may have kept anything
	}
	s.frames = slices.DeleteFunc(s.frames, func(f frame) bool {
		held := s.unnamed != nil && f == s.unnamedFrame
		for _, e := range s.episodes {
			held = held || f == e.frame
		}
		if !held {
			spare.Put(f)
		}
		return !held
	})
	if s.frame.Cap() >= piece {
		s.frames = append(s.frames, s.frame)
	}
}
