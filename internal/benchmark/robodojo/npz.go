package robodojo

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"etude/internal/episode/wire"
)

var numpyTypes = map[byte]string{wire.Bool: "|b1", wire.Uint8: "|u1", wire.Float32: "<f4", wire.Float64: "<f8"}

// npz writes an observation for numpy.load, with names such as vision/cam_head/color.
func npz(obs wire.Map) []byte {
	files := map[string][]byte{}
	var add func(name string, value any)
	add = func(name string, value any) {
		if fields, isMap := value.(wire.Map); isMap {
			for key, item := range fields {
				add(path.Join(name, key), item)
			}
		} else if file := npy(value); file != nil {
			files[name+".npy"] = file
		}
	}
	add("", obs)
	return archive(files, zip.Deflate)
}

// npy is nil for what is no array, text, number or list of numbers.
func npy(value any) []byte {
	var kind string
	var shape []int
	var data []byte
	switch v := value.(type) {
	case wire.Array:
		kind, shape, data = numpyTypes[v.Type], v.Shape, v.Data
	case string:
		kind = fmt.Sprint("<U", len([]rune(v)))
		data, _ = binary.Append(nil, binary.LittleEndian, []rune(v))
	default:
		list, isList := value.([]any)
		if shape = []int{len(list)}; !isList {
			list, shape = []any{value}, nil
		}
		kind = "<f8"
		for i, item := range list {
			own := map[string]string{"int64": "<i8", "float64": "<f8"}[fmt.Sprintf("%T", item)]
			if own == "" || i > 0 && own != kind {
				return nil
			}
			kind = own
			data, _ = binary.Append(data, binary.LittleEndian, item)
		}
	}
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d,", size)
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}\n", kind, &sizes)
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return append(append(file, header...), data...)
}
