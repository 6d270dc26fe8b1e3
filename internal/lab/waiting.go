package lab

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"etude/internal/task"
)

// waitingDir, in a run's folder, has a file for each attempt that waits for someone outside.
const waitingDir = "waiting"

// announce lists an attempt as waiting, until withdraw is called.
func (l *Lab) announce(brief Brief, workspace string) (withdraw func(), err error) {
	file := filepath.Join(l.Store.Dir, waitingDir, url.PathEscape(brief.Key)+".json")
	err = post(file, task.Waiting{Attempt: brief.Key, Role: brief.Role, Task: brief.Task.ID, Workspace: workspace})
	return func() { _ = os.Remove(file) }, err
}

func readWaiting(run string) []task.Waiting { return posted[task.Waiting](run, waitingDir) }

// post writes a file for another process, which sees all of it or none.
func post(file string, value any) error {
	data, _ := json.Marshal(value)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(filepath.Dir(file)))
}

// posted reads the files of one of a run's folders, in the order of their names.
func posted[T any](run, dir string) (all []T) {
	entries, _ := os.ReadDir(filepath.Join(run, dir))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" || !entry.Type().IsRegular() {
			continue
		}
		var value T
		// One that has just been answered is gone.
		if data, _ := os.ReadFile(filepath.Join(run, dir, entry.Name())); json.Unmarshal(data, &value) == nil {
			all = append(all, value)
		}
	}
	return all
}
