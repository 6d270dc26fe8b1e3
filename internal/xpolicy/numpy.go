package xpolicy

import (
	"encoding/binary"
	"math"

	"etude/internal/episode"
	"etude/internal/episode/wire"
)

// The types for which wire has arrays of its own.
var wireTypes = map[string]byte{"|b1": wire.Bool, "|u1": wire.Uint8, "<f4": wire.Float32, "<f8": wire.Float64}

// Decode reads what msgpack-numpy wrote, as a wire value that shares its arrays with data.
func Decode(data []byte) (any, error) {
	value, err := wire.Packed(data).Decode()
	return fromNumpy(value), err
}

func fromNumpy(value any) any {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			v[i] = fromNumpy(item)
		}
	case wire.Map:
		if isArray, marked := v["nd"].(bool); marked && v["data"] != nil {
			return numpyValue(v, isArray)
		}
		for key, item := range v {
			v[key] = fromNumpy(item)
		}
	}
	return value
}

// numpyValue leaves as a map what is no plain array or number, such as a pickle.
func numpyValue(fields wire.Map, isArray bool) any {
	dtype, data := wire.Get[string](fields, "type"), wire.Get[[]byte](fields, "data")
	shape, size := []int{}, width(dtype)
	for _, axis := range wire.Get[[]any](fields, "shape") {
		length, isWhole := axis.(int64)
		if !isWhole || length < 0 || length > maxMessageBytes {
			return fields
		}
		shape, size = append(shape, int(length)), min(size*int(length), maxMessageBytes+1)
	}
	switch kind, isOurs := wireTypes[dtype]; {
	case width(dtype) == 0 || size != len(data) || len(shape) > 32:
		return fields
	case isArray && isOurs:
		return wire.Array{Type: kind, Shape: shape, Data: data}
	case isArray || len(shape) > 0:
		return episode.Foreign{Type: dtype, Shape: shape, Data: data}
	}
	return scalar(dtype, data)
}

// width is the bytes in a little-endian number of a numpy type, or 0 for any other type.
func width(dtype string) int {
	switch dtype {
	case "|b1", "|u1", "|i1", "<u2", "<i2", "<f2", "<u4", "<i4", "<f4", "<u8", "<i8", "<f8":
		return int(dtype[2] - '0')
	}
	return 0
}

func scalar(dtype string, data []byte) any {
	var padded [8]byte
	size := copy(padded[:width(dtype)], data)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch dtype[1:] {
	case "b1":
		return bits != 0
	case "f2":
		return half(bits)
	case "f4":
		return float64(math.Float32frombits(uint32(bits)))
	case "f8":
		return math.Float64frombits(bits)
	}
	if unused := 64 - 8*size; dtype[1] == 'i' {
		return int64(bits) << unused >> unused
	}
	return int64(bits)
}

func half(bits uint64) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// vector reads a flat list or array of numbers, or a bare one, as float32 holds them.
func vector(value any) (numbers []float32, ok bool) {
	var items []any
	switch v := value.(type) {
	case []any:
		items = v
	case wire.Array:
		if len(v.Shape) > 1 || v.Len() > maxJoints {
			return nil, false
		}
		for _, number := range v.Floats() {
			items = append(items, number)
		}
	case episode.Foreign:
		if len(v.Shape) > 1 || len(v.Data) > maxJoints*width(v.Type) {
			return nil, false
		}
		for at := 0; at < len(v.Data); at += width(v.Type) {
			items = append(items, scalar(v.Type, v.Data[at:]))
		}
	default:
		items = []any{v}
	}
	for _, item := range items {
		switch number := item.(type) {
		case float64:
			numbers = append(numbers, float32(number))
		case int64:
			numbers = append(numbers, float32(number))
		case bool:
			numbers = append(numbers, map[bool]float32{true: 1}[number])
		default:
			return nil, false
		}
	}
	return numbers, len(numbers) > 0
}

// appendArray writes numbers as msgpack-numpy does a float32 array. Its keys are bin, not str.
func appendArray(out []byte, numbers []float32) []byte {
	out = append(out, "\x85\xc4\x02nd\xc3\xc4\x04type\xa3<f4\xc4\x04kind\xc4\x00\xc4\x05shape\x91\xcd"...)
	out = binary.BigEndian.AppendUint16(out, uint16(len(numbers)))
	out = binary.BigEndian.AppendUint16(append(out, "\xc4\x04data\xc5"...), uint16(4*len(numbers)))
	out, _ = binary.Append(out, binary.LittleEndian, numbers)
	return out
}
