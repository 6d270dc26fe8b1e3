package episode

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"etude/internal/episode/wire"
)

// Large arrays reach a policy through a file in memory, which costs half the
// copies that its channel would, and no turns between the two processes.
const (
	largeBytes = 32 << 10
	shelfBytes = 64 << 20
)

// A Foreign is an array in an observation, of a numpy type that wire lacks, such as "<u2".
type Foreign struct {
	Type  string
	Shape []int
	Data  []byte
}

// A shelf holds one observation's large arrays. Nothing is ever read back from it.
type shelf struct {
	file *os.File
	used int
}

func newShelf() (*shelf, error) {
	fd, err := unix.MemfdCreate("observation", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "observation")
	if err = file.Truncate(shelfBytes); err == nil {
		// Or a policy could keep in it memory that nobody counts.
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &shelf{file: file}, nil
}

// stow returns an observation as python/etude/program/policy.py reads it.
func (s *shelf) stow(obs any) any {
	s.used = 0
	return mapArrays(obs, func(array Foreign) any {
		fields := wire.Map{wire.TypeKey: "ndarray", "type": array.Type, "shape": append([]int{}, array.Shape...)}
		if size := len(array.Data); size >= largeBytes && s.used+size <= shelfBytes {
			if _, err := s.file.WriteAt(array.Data, int64(s.used)); err == nil {
				fields["at"], s.used = s.used, s.used+size
				return fields
			}
		}
		fields["data"] = append([]byte{}, array.Data...)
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
