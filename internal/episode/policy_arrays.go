package episode

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"etude/internal/episode/wire"
	"etude/internal/sandbox"
)

// Large arrays reach a policy through shared memory. python/etude/program/shelf.py
// is the other side, which says in what part of it the next observation may go.
const (
	largeBytes = 32 << 10
	partBytes  = 32 << 20
	parts      = 3
)

// A Foreign is an array in an observation, of a numpy type that wire lacks, such as "<u2".
type Foreign struct {
	Type  string
	Shape []int
	Data  []byte
}

// A shelf holds observations' large arrays. Nothing is ever read back from it.
type shelf struct {
	file   *os.File
	memory []byte
	free   uint64 // a part
}

func newShelf() (*shelf, error) {
	file, err := sandbox.SharedMemory(parts * partBytes)
	if err != nil {
		return nil, err
	}
	s := &shelf{file: file}
	s.memory, err = unix.Mmap(int(file.Fd()), 0, parts*partBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *shelf) close() {
	_ = unix.Munmap(s.memory)
	_ = s.file.Close()
}

// stow returns an observation as the other side reads it.
func (s *shelf) stow(obs any) any {
	at := int(s.free%parts) * partBytes
	end := at + partBytes
	return mapArrays(obs, func(array Foreign) any {
		fields := wire.Map{wire.TypeKey: "ndarray", "type": array.Type, "shape": append([]int{}, array.Shape...)}
		if size := len(array.Data); size >= largeBytes && at+size <= end {
			fields["at"] = at
			at += (copy(s.memory[at:], array.Data) + 63) &^ 63 // aligned for any type
		} else {
			fields["data"] = append([]byte{}, array.Data...)
		}
		return fields
	})
}

func mapArrays(value any, change func(Foreign) any) any {
	switch v := value.(type) {
	case wire.Array:
		return change(Foreign{string(v.Type), v.Shape, v.Data})
	case Foreign:
		return change(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapArrays(item, change)
		}
		return list
	case wire.Map:
		fields := make(wire.Map, len(v))
		for key, item := range v {
			fields[key] = mapArrays(item, change)
		}
		return fields
	}
	return value
}
