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
	data, _ := json.Marshal(task.Waiting{Attempt: brief.Key, Role: brief.Role, Task: brief.Task.ID, Workspace: workspace})
	if err = os.MkdirAll(filepath.Dir(file), 0o755); err == nil {
		err = renameio.WriteFile(file, data, 0o644)
	}
	return func() { _ = os.Remove(file) }, err
}

func readWaiting(run string) (all []task.Waiting) {
	entries, _ := os.ReadDir(filepath.Join(run, waitingDir))
	for _, entry := range entries {
		var waiting task.Waiting
		// One that has just been answered is gone.
		data, _ := os.ReadFile(filepath.Join(run, waitingDir, entry.Name()))
		if filepath.Ext(entry.Name()) == ".json" && json.Unmarshal(data, &waiting) == nil {
			all = append(all, waiting)
		}
	}
	return all
}
