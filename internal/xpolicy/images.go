package xpolicy

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"maps"

	"golang.org/x/sync/errgroup"

	"etude/internal/episode/wire"
)

const maxPixels = 4096 * 4096

var imageKeys = []string{"color", "colors", "rgb", "image"}

// standardOrder is the JPEG comment, with its marker and length, by which
// XPolicyLab says that red and blue are where the standard has them.
const standardOrder = "\xff\xfe\x00\x0aXPL-RGB1"

// decodeImages returns an observation in which every JPEG has become an RGB array.
func decodeImages(obs wire.Map) (wire.Map, error) {
	vision := maps.Clone(wire.Get[wire.Map](obs, "vision"))
	var group errgroup.Group
	var stores []func()
	decode := func(camera string, home wire.Map, key string) {
		data, isBytes := home[key].([]byte)
		if array, _ := home[key].(wire.Array); array.Type == wire.Uint8 && len(array.Shape) == 1 {
			data = array.Data
		} else if !isBytes {
			return
		}
		var picture wire.Array
		stores = append(stores, func() { home[key] = picture })
		group.Go(func() (err error) {
			if picture, err = decodeJPEG(data); err != nil {
				return fmt.Errorf("the image of %.40q is no JPEG that can be read: %w", camera, err)
			}
			return nil
		})
	}
	for name, camera := range vision {
		if fields, hasFields := camera.(wire.Map); hasFields {
			fields = maps.Clone(fields)
			vision[name] = fields
			for _, key := range imageKeys {
				decode(name, fields, key)
			}
		} else {
			decode(name, vision, name)
		}
	}
	if err := group.Wait(); err != nil || len(stores) == 0 {
		return obs, err
	}
	for _, store := range stores {
		store()
	}
	obs = maps.Clone(obs)
	obs["vision"] = vision
	return obs, nil
}

func decodeJPEG(data []byte) (wire.Array, error) {
	if size, err := jpeg.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > maxPixels {
		return wire.Array{}, fmt.Errorf("it has over %d pixels", maxPixels)
	}
	decoded, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return wire.Array{}, err
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, picture.Rect.Min, draw.Src)
	// Without the comment, the client gave OpenCV an RGB image where it expects BGR.
	red, blue := 2, 0
	if bytes.Contains(data, []byte(standardOrder)) {
		red, blue = 0, 2
	}
	rgb := picture.Pix[:0] // in place: it never overtakes what it reads
	for pixel := picture.Pix; len(pixel) >= 4; pixel = pixel[4:] {
		rgb = append(rgb, pixel[red], pixel[1], pixel[blue])
	}
	return wire.Array{Type: wire.Uint8, Shape: []int{picture.Rect.Dy(), picture.Rect.Dx(), 3}, Data: rgb}, nil
}
