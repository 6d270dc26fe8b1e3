package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"etude/internal/lab"
	"etude/internal/method"
	"etude/internal/pool/temporal"
	"etude/internal/sandbox"
	"etude/internal/suggest"
	"etude/internal/task"
)

// The pools, the default first.
const (
	LocalPool    = "local"
	TemporalPool = "temporal"
)

// Remote lists the benchmarks that workers can play: those whose every episode
// stands alone, on a simulator that etude installs.
var Remote = []string{"robosuite", "libero"}

// Placement says where episodes are played. That changes no result, so a resume may change it.
type Placement struct {
	Pool     string            `json:"pool"`
	Temporal temporal.Settings `json:"temporal"`
	Blobs    string            `json:"blobs"`
}

var placementKeys = []string{"pool", "temporal", "blobs"}

func (c *Config) checkPool() error {
	if c.Pool == LocalPool {
		// A file's section may stay while `--pool local` tries something out.
		if at := slices.IndexFunc(placementKeys, c.isSet); at > 0 {
			return c.Mistake(placementKeys[at], "only the pool temporal uses this; add `pool: temporal`, or --pool temporal")
		}
		return nil
	}
	if c.Repo != "" {
		return c.Mistake("pool", "a repository is evaluated beside its checkout, so workers cannot play it; use the pool local")
	}
	for _, pattern := range slices.Concat(c.Tasks, c.TestTasks) {
		if !slices.ContainsFunc(kindOf(pattern).families, func(family string) bool { return slices.Contains(Remote, family) }) {
			return c.Mistake("pool", "workers play only %s, and not %s; use the pool local", strings.Join(Remote, ", "), pattern)
		}
	}
	return nil
}

// Server returns the section `temporal`, with its paths made absolute.
func (c *Config) Server() temporal.Settings {
	s := c.Temporal
	for _, file := range []*string{&s.CA, &s.Cert, &s.Key} {
		if *file != "" {
			*file = c.Path(*file)
		}
	}
	return s
}

// BlobStore returns a URL, or an absolute path.
func (c *Config) BlobStore() string {
	if temporal.IsURL(c.Blobs) {
		return c.Blobs
	}
	return c.Path(cmp.Or(c.Blobs, ".etude/blobs"))
}

// PoolSecrets lists the paths by which held-out episodes could be read, or work given to a worker.
func (c *Config) PoolSecrets() (paths []string) {
	if c.Blobs != "" && !temporal.IsURL(c.Blobs) {
		paths = append(paths, c.BlobStore())
	}
	if c.Temporal.Key != "" {
		paths = append(paths, c.Server().Key)
	}
	return paths
}

// ForWorkers returns as much of a planned configuration as Restore needs to play its programs.
func (c *Config) ForWorkers() lab.Manifest {
	settings, keys := c.Settings(method.Plan{}), slices.Concat(c.kind().keys, playKeys)
	maps.DeleteFunc(settings, func(key string, _ json.RawMessage) bool { return !slices.Contains(keys, key) })
	return lab.Manifest{Tasks: task.IDs(c.Planned), Settings: settings, Folder: c.Dir, Local: c.Local()}
}

// BorrowPlacement takes from a file where its episodes are played.
func (c *Config) BorrowPlacement(file string) error {
	lender, err := Load(file)
	if err == nil {
		lender.resolvePlacement()
		c.take(lender, placementKeys)
	}
	return err
}

// resolvePlacement readies the keys for a configuration in another folder.
func (c *Config) resolvePlacement() { c.Temporal, c.Blobs = c.Server(), c.BlobStore() }

// CheckWorker is Plan for `etude worker`, which has no tasks of its own.
func (c *Config) CheckWorker() error {
	if !slices.Contains(sandbox.Names, c.Sandbox) {
		return c.Mistake("sandbox", "%s", suggest.Unknown("sandbox", c.Sandbox, sandbox.Names))
	} else if c.Workers < 1 || c.Workers > maxParallel {
		return c.Mistake("workers", "want 1 to %d, not %d", maxParallel, c.Workers)
	}
	return nil
}
