package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func value(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 6+min(depth, 1)*2).Draw(t, "kind") {
	case 0:
		return nil
	case 1:
		return rapid.Bool().Draw(t, "bool")
	case 2:
		return rapid.Int64().Draw(t, "int")
	case 3:
		return rapid.Float64().Draw(t, "float")
	case 4:
		return rapid.String().Draw(t, "text")
	case 5:
		return append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")...)
	case 6:
		rows, columns := rapid.IntRange(0, 3).Draw(t, "rows"), rapid.IntRange(0, 3).Draw(t, "columns")
		values := rapid.SliceOfN(rapid.Float64Range(0, 1), rows*columns, rows*columns).Draw(t, "values")
		return NewArray(rapid.SampledFrom([]byte{Bool, Uint8, Float32, Float64}).Draw(t, "type"), []int{rows, columns}, values)
	case 7:
		list := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			list = append(list, value(t, depth-1))
		}
		return list
	}
	return message(t, depth-1)
}

func message(t *rapid.T, depth int) Map {
	fields := Map{}
	for range rapid.IntRange(0, 4).Draw(t, "fields") {
		fields[rapid.String().Draw(t, "key")] = value(t, depth)
	}
	return fields
}

func encode(t *rapid.T, m Map) []byte {
	var out bytes.Buffer
	if err := Write(&out, m); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func framed(body string) io.Reader {
	return bytes.NewReader(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := []Map{message(t, 3), message(t, 3)}
		stream := bytes.NewReader(slices.Concat(encode(t, sent[0]), encode(t, sent[1])))
		for _, want := range sent {
			got, err := Read(stream)
			if err != nil || !reflect.DeepEqual(got, want) || !bytes.Equal(encode(t, got), encode(t, want)) {
				t.Fatalf("got %#v, %v; want %#v", got, err, want)
			}
		}
	})
}

func TestDamageIsMalformedOrAMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := encode(t, message(t, 2))[4:]
		for range rapid.IntRange(1, 4).Draw(t, "hits") {
			body[rapid.IntRange(0, len(body)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if got, err := Read(framed(string(body))); err == nil {
			encode(t, got)
		} else if !errors.Is(err, ErrMalformed) || errors.Is(err, io.EOF) {
			t.Fatalf("%v could pass for a closed channel", err)
		}
	})
}

func TestBounds(t *testing.T) {
	const field, huge = "\x81\xa1k", "\xff\xff\xff\xff"
	for name, r := range map[string]io.Reader{
		"too long":          strings.NewReader("\x02\x00\x00\x01"),
		"empty":             framed(""),
		"no map":            framed("\x90"),
		"two maps":          framed("\x80\x80"),
		"too deep":          framed(field + strings.Repeat("\x91", maxDepth) + "\x00"),
		"too many values":   framed(field + "\xdd\x00\x20\x00\x00" + strings.Repeat("\x00", maxValues)),
		"promised list":     framed(field + "\xdd" + huge),
		"promised map":      framed("\xdf" + huge),
		"promised text":     framed(field + "\xdb" + huge),
		"promised array":    framed(field + "\xc9" + huge + "\x01"),
		"timestamp":         framed(field + "\xd6\xff\x00\x00\x00\x00"),
		"unknown type":      framed(field + "\xc7\x03\x01q\x00\x00"),
		"short array":       framed(field + "\xc7\x07\x01B\x01\x00\x00\x00\x02\x00"),
		"overflowing shape": framed(field + "\xc7\x12\x01B\x04" + strings.Repeat("\x00\x01\x00\x00", 4)),
	} {
		if _, err := Read(r); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Read(strings.NewReader("\x00\x00\x00\x09\x80")); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a sender that died in mid-message: %v", err)
	}
}

func TestWhatOnlyPythonSends(t *testing.T) {
	got, err := Read(framed("\x82\x01\xcf" + strings.Repeat("\xff", 8) + "\xa1f\xca\x3f\xc0\x00\x00"))
	if want := (Map{"1": float64(math.MaxUint64), "f": 1.5}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}
