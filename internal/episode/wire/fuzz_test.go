package wire

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

// FuzzRead wants any bytes refused as malformed, or read as a message that can be passed on unchanged.
func FuzzRead(f *testing.F) {
	var call bytes.Buffer
	if err := Write(&call, Map{"call": "move", "args": []any{int64(-1), 0.5, nil, true, []byte("x"), NewArray(Float32, []int{1, 2}, []float64{1, 2})}}); err != nil {
		f.Fatal(err)
	}
	for _, body := range []string{call.String()[4:], "\x80", "\x81\x91\x01\xdd\xff\xff\xff\xff", "\x81\xa1k\xc7\x0a\x01d\x02\x00\x00\x00\x00\xff\xff\xff\xff"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		message, err := Read(framed(body))
		if err != nil {
			if !errors.Is(err, ErrMalformed) || errors.Is(err, io.EOF) {
				t.Fatalf("%v could pass for a closed channel", err)
			}
			return
		}
		var once, twice bytes.Buffer
		if err = Write(&once, message); err == nil {
			message, err = Read(bytes.NewReader(once.Bytes()))
		}
		if err = errors.Join(err, Write(&twice, message)); err != nil || !bytes.Equal(once.Bytes(), twice.Bytes()) {
			t.Fatalf("%q became %q: %v", &once, &twice, err)
		}
	})
}
