package config

import (
	"maps"
	"slices"
	"testing"
)

// A run resumes only if its settings are the same, so a new key must be absent at its default.
func TestStoredRunsKeepTheirSettings(t *testing.T) {
	settings := func(change func(*Config)) []string {
		c := Default()
		c.Tasks = []string{"libero/goal/0"}
		change(c)
		plan, err := c.Plan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(maps.Keys(c.Settings(plan)))
	}
	standard, changed := settings(func(*Config) {}), settings(func(c *Config) { c.Feedback, c.Scenes = "trace", "saved" })
	for _, key := range []string{"feedback", "libero", "scenes", "sam3", "graspnet", "ticks", "image"} {
		if slices.Contains(standard, key) || slices.Contains(changed, key) != (key == "feedback" || key == "scenes") {
			t.Errorf("%s: by default %v, and when changed %v", key, standard, changed)
		}
	}
}
