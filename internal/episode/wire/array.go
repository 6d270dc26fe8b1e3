package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"
)

const arrayExtension = 1

// The types of an Array's values.
const (
	Bool    = '?'
	Uint8   = 'B'
	Int64   = 'q'
	Float32 = 'f'
	Float64 = 'd'
)

var widths = map[byte]int{Bool: 1, Uint8: 1, Int64: 8, Float32: 4, Float64: 8}

// An Array is a numpy array: little-endian values, row by row.
type Array struct {
	Type  byte
	Shape []int
	Data  []byte
}

// NewArray makes an array of a type and shape from its values.
func NewArray(kind byte, shape []int, values []float64) Array {
	data := make([]byte, 0, len(values)*widths[kind])
	for _, value := range values {
		switch kind {
		case Float64:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(value))
		case Float32:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
		case Int64:
			data = binary.LittleEndian.AppendUint64(data, uint64(int64(value)))
		default:
			data = append(data, byte(value))
		}
	}
	return Array{kind, shape, data}
}

// Len is the number of values.
func (a Array) Len() int { return len(a.Data) / widths[a.Type] }

// Floats returns the values as the simulator would hold them.
func (a Array) Floats() []float64 {
	values := make([]float64, a.Len())
	for i := range values {
		switch a.Type {
		case Float64:
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(a.Data[8*i:]))
		case Float32:
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(a.Data[4*i:])))
		case Int64:
			values[i] = float64(int64(binary.LittleEndian.Uint64(a.Data[8*i:])))
		default:
			values[i] = float64(a.Data[i])
		}
	}
	return values
}

// EncodeMsgpack writes the array as an extension.
func (a Array) EncodeMsgpack(encoder *msgpack.Encoder) error {
	header := []byte{a.Type, byte(len(a.Shape))}
	for _, size := range a.Shape {
		header = binary.BigEndian.AppendUint32(header, uint32(size))
	}
	if err := encoder.EncodeExtHeader(arrayExtension, len(header)+len(a.Data)); err != nil {
		return err
	}
	_, errHeader := encoder.Writer().Write(header)
	_, errData := encoder.Writer().Write(a.Data)
	return errors.Join(errHeader, errData)
}

func parseArray(data []byte) (Array, error) {
	if len(data) < 2 || widths[data[0]] == 0 || len(data) < 2+4*int(data[1]) {
		return Array{}, errors.New("bad array header")
	}
	array := Array{Type: data[0], Shape: make([]int, data[1]), Data: data[2+4*int(data[1]):]}
	size := widths[array.Type]
	for axis := range array.Shape {
		array.Shape[axis] = int(binary.BigEndian.Uint32(data[2+4*axis:]))
		size = min(size*array.Shape[axis], MaxBytes+1)
	}
	if size != len(array.Data) {
		return Array{}, fmt.Errorf("%d bytes for an array of shape %v", len(array.Data), array.Shape)
	}
	return array, nil
}
