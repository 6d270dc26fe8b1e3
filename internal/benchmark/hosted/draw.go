package hosted

import (
	"slices"
	"strings"

	"etude/internal/task"
)

// Sensors implements task.Renderer. They are ASPIRE's: the default camera, and one on each wrist.
func (b *Benchmark) Sensors(t task.Task) []string {
	cameras := b.Cameras(t)
	return slices.DeleteFunc(slices.Clone(cameras), func(name string) bool {
		return name != cameras[0] && !strings.HasSuffix(name, "_eye_in_hand")
	})
}

// Marks implements task.Marker.
func (*Benchmark) Marks() {}
