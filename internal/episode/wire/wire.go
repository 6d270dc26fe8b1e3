// Package wire carries messages between etude and a host or a program. Its
// format is described in python/etude/wire.py.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Bounds on a message. A cloud of every pixel of a camera fits within them.
const (
	MaxBytes  = 32 << 20
	maxDepth  = 32
	maxValues = 2 << 20
)

// ErrMalformed marks bytes that are no message, or one beyond the bounds.
var ErrMalformed = errors.New("malformed message")

// A Map holds nil, bool, int64, float64, string, []byte, Array, []any and Map.
type Map = map[string]any

// TypeKey names, in a Map, the robot API's type that it stands for.
const TypeKey = "$type"

// Write sends a message. Keys are sorted, so that a program finds them in the
// same order every time.
func Write(w io.Writer, message Map) error {
	frame := bytes.NewBuffer(make([]byte, 4, 512))
	encoder := msgpack.NewEncoder(frame)
	encoder.SetSortMapKeys(true)
	if err := encoder.Encode(message); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame.Bytes(), uint32(frame.Len()-4))
	_, err := frame.WriteTo(w)
	return err
}

// Read receives a message from a sender that need not be trusted.
func Read(r io.Reader) (Map, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("%w: over %d MB", ErrMalformed, MaxBytes>>20)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	value, err := Packed(data).Decode()
	message, isMap := value.(Map)
	if err == nil && !isMap {
		return nil, fmt.Errorf("%w: not one map", ErrMalformed)
	}
	return message, err
}

// Packed is one value as MessagePack.
type Packed []byte

// Decode copies no array and no bytes: the value shares them with p.
func (p Packed) Decode() (any, error) {
	rest := bytes.NewBuffer(p)
	d := decoder{Decoder: msgpack.NewDecoder(rest), rest: rest}
	value, err := d.value(0)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrMalformed, err.Error())
	}
	if rest.Len() > 0 {
		return nil, fmt.Errorf("%w: not one value", ErrMalformed)
	}
	return value, nil
}

// decoder adds to the library's the bounds that it lacks.
type decoder struct {
	*msgpack.Decoder
	rest   *bytes.Buffer
	values int
}

func (d *decoder) value(depth int) (any, error) {
	if d.values++; depth > maxDepth || d.values > maxValues {
		return nil, errors.New("too deep or too many values")
	}
	code, err := d.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return d.fields(depth)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return d.list(depth)
	case msgpcode.IsExt(code):
		id, size, err := d.DecodeExtHeader()
		if err != nil || id != arrayExtension || size > d.rest.Len() {
			return nil, errors.New("bad extension")
		}
		return parseArray(d.rest.Next(size))
	case msgpcode.IsBin(code), msgpcode.IsString(code):
		size, err := d.DecodeBytesLen()
		if err != nil || size > d.rest.Len() {
			return nil, io.ErrUnexpectedEOF
		}
		if msgpcode.IsString(code) {
			return string(d.rest.Next(size)), nil
		}
		return d.rest.Next(size), nil
	}
	scalar, err := d.DecodeInterfaceLoose()
	if n, unsigned := scalar.(uint64); unsigned {
		if int64(n) < 0 {
			return float64(n), err
		}
		return int64(n), err
	}
	return scalar, err
}

func (d *decoder) list(depth int) (any, error) {
	size, err := d.DecodeArrayLen()
	list := []any{}
	for ; err == nil && size > 0; size-- {
		var item any
		item, err = d.value(depth + 1)
		list = append(list, item)
	}
	return list, err
}

func (d *decoder) fields(depth int) (any, error) {
	size, err := d.DecodeMapLen()
	fields := Map{}
	for ; err == nil && size > 0; size-- {
		var key any
		if key, err = d.value(depth + 1); err == nil {
			if text, isBytes := key.([]byte); isBytes { // as msgpack-numpy's are
				key = string(text)
			}
			// Python allows other keys than text; the guard refuses them by name.
			fields[fmt.Sprint(key)], err = d.value(depth + 1)
		}
	}
	return fields, err
}

// Get follows keys through nested Maps. It returns T's zero if the path or the
// type does not hold.
func Get[T any](value any, path ...string) T {
	for _, key := range path {
		fields, _ := value.(Map)
		value = fields[key]
	}
	found, _ := value.(T)
	return found
}
