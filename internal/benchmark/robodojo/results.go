package robodojo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A folder is where one launch keeps its results and its resume file. The
// launch's id is its label too, so nothing else is in there.
type folder struct{ dir, id string }

// folderIn takes the place that RoboDojo knows as eval_result.
func folderIn(root, name string, set int, id string) folder {
	return folder{filepath.Join(root, "RoboDojo", name, policyName, robot, fmt.Sprintf("%d_ckpt_name=%s,action_type=joint", set, id)), id}
}

func (f folder) resumeFile() string { return filepath.Join(f.dir, "_resume_"+f.id+".json") }

// choose has RoboDojo begin with the given layouts, for which it has no flag:
// it passes over those that its resume file calls abandoned. Those after the
// last stay, because a spare that plays shows that a skip was not the host's fault.
func (f folder) choose(layouts []int) error {
	abandoned := []int{}
	for layout := range slices.Max(layouts) {
		if !slices.Contains(layouts, layout) {
			abandoned = append(abandoned, layout)
		}
	}
	data, _ := json.Marshal(map[string]any{"run_id": f.id, "abandoned_layout_ids": abandoned})
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(f.resumeFile(), data, 0o644)
}

// completed reports whether RoboDojo got to its own end. Its exit status does not say.
func (f folder) completed() bool {
	_, err := os.Stat(f.resumeFile())
	return errors.Is(err, fs.ErrNotExist)
}

// A detail is RoboDojo's verdict on one episode.
type detail struct {
	Layout  *int    `json:"layout_id"`
	Success bool    `json:"success"`
	Score   float64 `json:"score"`
}

// details are by a running index, which is not the layout's id.
func (f folder) details() (map[int]detail, error) {
	data, err := os.ReadFile(filepath.Join(f.dir, f.id, "_result.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var result struct{ Details map[int]detail }
	if err := json.Unmarshal(data, &result); err != nil {
		return nil, fmt.Errorf("_result.json: %w", err)
	}
	for index, d := range result.Details {
		if d.Layout == nil || d.Score < 0 || d.Score > 1 {
			return nil, fmt.Errorf("_result.json: episode %d has no layout_id, or a score outside 0 to 1", index)
		}
	}
	return result.Details, nil
}

// video is nil if RoboDojo could not finish it.
func (f folder) video(index int, d detail, camera string) []byte {
	tag := "fail"
	if d.Success {
		tag = "success"
	}
	data, _ := os.ReadFile(filepath.Join(f.dir, f.id, fmt.Sprintf("episode_%07d_%s_%s.mp4", index, camera, tag)))
	return data
}
