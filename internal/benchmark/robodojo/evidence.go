package robodojo

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"etude/internal/episode/wire"
	"etude/internal/task"
)

// The files of an episode's States, besides CAMERA.mp4 and tickN.jpg.
const (
	firstFile = "first.npz"
	stepsFile = "steps.jsonl"
)

// Evidence is what an episode keeps, since RoboDojo cannot draw it again. Nothing
// of the simulator's log or of its result file is in it. Only a dev episode keeps
// more than the head camera's video.
type evidence struct {
	dev   bool
	files map[string][]byte
}

func (v *evidence) keep(name string, data []byte) {
	if v.files == nil {
		v.files = map[string][]byte{}
	}
	if len(data) > 0 {
		v.files[name] = data
	}
}

func (v *evidence) filmed() []string {
	if v.dev {
		return cameras
	}
	return cameras[:1]
}

// first keeps the first observation whole, and returns it as a wire.Packed.
func (v *evidence) first(obs wire.Map) []byte {
	v.keep(firstFile, npz(obs))
	v.step(0, nil, obs["state"])
	v.picture(0, wire.Get[wire.Map](obs, "vision"))
	packed, _ := msgpack.Marshal(obs)
	return packed
}

// step keeps an action, and the state that came of it.
func (v *evidence) step(tick int, action, state any) {
	if v.dev {
		line, _ := json.Marshal(struct {
			Tick   int `json:"tick"`
			Action any `json:"action"`
			State  any `json:"state"`
		}{tick, rounded(action), rounded(state)})
		v.keep(stepsFile, append(append(v.files[stepsFile], line...), '\n'))
	}
}

// rounded has lists for arrays, four decimals, and nil for a number that JSON lacks.
func rounded(value any) any {
	list := []any{}
	switch v := value.(type) {
	case wire.Map:
		fields := wire.Map{}
		for key, item := range v {
			fields[key] = rounded(item)
		}
		return fields
	case wire.Array:
		for _, number := range v.Floats() {
			list = append(list, rounded(number))
		}
	case []any:
		for _, item := range v {
			list = append(list, rounded(item))
		}
	case float64:
		if v = math.Round(v*1e4)/1e4 + 0; math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		return v
	default:
		return v
	}
	return list
}

// picture keeps the cameras' images side by side.
func (v *evidence) picture(tick int, vision wire.Map) {
	var colors []wire.Array
	var size image.Point
	for _, camera := range cameras {
		if color := wire.Get[wire.Array](vision, camera, "color"); v.dev && color.Type == wire.Uint8 && len(color.Shape) == 3 && color.Shape[2] == 3 {
			colors, size = append(colors, color), image.Pt(size.X+color.Shape[1], max(size.Y, color.Shape[0]))
		}
	}
	if colors == nil {
		return
	}
	sheet, left := image.NewRGBA(image.Rectangle{Max: size}), 0
	for _, color := range colors {
		for i := range color.Len() / 3 {
			copy(sheet.Pix[sheet.PixOffset(left+i%color.Shape[1], i/color.Shape[1]):], color.Data[3*i:3*i+3]) // JPEG takes no alpha
		}
		left += color.Shape[1]
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, sheet, &jpeg.Options{Quality: 90})
	v.keep(fmt.Sprintf("tick%04d.jpg", tick), file.Bytes())
}

func (v *evidence) pack() []byte { return archive(v.files, zip.Store) }

func archive(files map[string][]byte, method uint16) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: method}) // a buffer cannot fail
		_, _ = file.Write(files[name])
	}
	_ = w.Close()
	return packed.Bytes()
}

func unpack(states []byte, wanted func(name string) bool) (map[string][]byte, error) {
	r, err := zip.NewReader(bytes.NewReader(states), int64(len(states)))
	files := map[string][]byte{}
	for i := 0; err == nil && i < len(r.File); i++ {
		if name := r.File[i].Name; wanted(name) {
			files[name], err = fs.ReadFile(r, name)
		}
	}
	return files, err
}

// Cameras implements task.Recorder.
func (*Benchmark) Cameras(task.Task) []string { return cameras }

// Video implements task.Recorder.
func (*Benchmark) Video(_ context.Context, _ task.Task, states []byte, camera string) ([]byte, error) {
	files, err := unpack(states, func(name string) bool { return name == camera+".mp4" })
	if err == nil && len(files) == 0 {
		err = task.Misusef("this episode has no video from %s: RoboDojo films only what it scores, and only dev episodes keep the wrists'", camera)
	}
	return files[camera+".mp4"], err
}

// Observations implements task.Recorder.
func (*Benchmark) Observations(states []byte) (map[string][]byte, error) {
	files, err := unpack(states, func(name string) bool { return path.Ext(name) != ".mp4" })
	if err == nil && len(files) == 0 {
		err = task.Misusef("this episode ended before its first observation; `sim trace` says why")
	}
	return files, err
}
