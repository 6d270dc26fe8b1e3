package capharness

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"image/jpeg"
	"image/png"
	"io/fs"
	"path"
	"strings"

	"etude/internal/task"
)

var cameras = []string{"head", "left_wrist", "right_wrist"}

// mostPictures bounds those of moves, and those of segmentations. The last are kept,
// since an interactive attempt has seen the earlier ones.
const mostPictures = 4

// evidence is an episode's States: a zip of videos and pictures, and nothing else of
// the record. Only a dev episode keeps more than the head camera's video.
func (r record) evidence(dev bool) []byte {
	var packed bytes.Buffer
	archive, kept := zip.NewWriter(&packed), map[string]bool{}
	keep := func(name string, data []byte) {
		if len(data) > 0 && !kept[name] { // a move that is refused takes no tick
			kept[name] = true
			file, _ := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store}) // it writes to memory
			_, _ = file.Write(data)
		}
	}
	for i, camera := range cameras {
		if dev || i == 0 {
			keep(camera+".mp4", r.read("media/videos/"+camera+".mp4"))
		}
	}
	if dev {
		r.pictures(keep)
	}
	_ = archive.Close()
	return packed.Bytes()
}

// pictures shows the last moves from the head, and the very last from the wrists too.
func (r record) pictures(keep func(name string, data []byte)) {
	moves := r.last("media/keyframes/*-after-*")
	for at, folder := range moves {
		var frame struct {
			Label string
			Tick  int `json:"step_index"`
		}
		_ = r.decode(folder+"/metadata.json", &frame)
		for i, camera := range cameras {
			if name := fmt.Sprintf("tick%04d-%s-%s.jpg", frame.Tick, path.Base(frame.Label), camera); i == 0 || at == len(moves)-1 {
				keep(name, r.jpeg(folder+"/"+camera+".png"))
			}
		}
	}
	for _, overlay := range r.last("media/overlays/sam3-*.png") {
		keep(strings.Replace(strings.TrimSuffix(path.Base(overlay), ".png"), "sam3-", "masks", 1)+".jpg", r.jpeg(overlay))
	}
}

func (r record) last(pattern string) []string {
	names, _ := fs.Glob(r, pattern)
	return names[max(0, len(names)-mostPictures):]
}

// jpeg shrinks a picture that the engine hardly compressed.
func (r record) jpeg(name string) []byte {
	var small bytes.Buffer
	if picture, err := png.Decode(bytes.NewReader(r.read(name))); err == nil {
		_ = jpeg.Encode(&small, picture, &jpeg.Options{Quality: 90})
	}
	return small.Bytes()
}

// unpack returns the files of a kind that an episode kept.
func unpack(states []byte, pattern string) map[string][]byte {
	files := map[string][]byte{}
	if archive, err := zip.NewReader(bytes.NewReader(states), int64(len(states))); err == nil {
		names, _ := fs.Glob(archive, pattern)
		for _, name := range names {
			files[name], _ = fs.ReadFile(archive, name)
		}
	}
	return files
}

// Cameras implements task.Recorder.
func (*Benchmark) Cameras(task.Task) []string { return cameras }

// Video implements task.Recorder.
func (*Benchmark) Video(_ context.Context, _ task.Task, states []byte, camera string) ([]byte, error) {
	if video := unpack(states, "*.mp4")[camera+".mp4"]; video != nil {
		return video, nil
	}
	return nil, task.Misusef("this episode has no video from %s: one that was cut short has none, and only a dev case has the wrists'", camera)
}

// Observations implements task.Recorder.
func (*Benchmark) Observations(states []byte) (map[string][]byte, error) {
	if files := unpack(states, "*.jpg"); len(files) > 0 {
		return files, nil
	}
	return nil, task.Misusef("this episode has no pictures; one is kept after each move of an arm or a gripper, and of each segmentation that finds something")
}
