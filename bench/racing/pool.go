package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"etude/internal/task"
)

// A pool is one round's candidates, each played on every dev case.
type pool struct {
	Task string `json:"task"`
	// Made says where the candidates came from, and Hypotheses who wrote theirs.
	Made       string          `json:"made"`
	Hypotheses string          `json:"hypotheses"`
	Conditions task.Conditions `json:"conditions"`
	Candidates []candidate     `json:"candidates"`

	name string
}

type candidate struct {
	Hypothesis string    `json:"hypothesis"`
	Episodes   []episode `json:"episodes"`
}

// An episode is as much of a task.Episode as a race looks at.
type episode struct {
	Case     task.Case    `json:"case"`
	Outcome  task.Outcome `json:"outcome"`
	Score    float64      `json:"score"`
	Progress float64      `json:"progress,omitempty"`
}

func (c candidate) cases() (cases []task.Case) {
	for _, e := range c.Episodes {
		cases = append(cases, e.Case)
	}
	return cases
}

// points is the score on every case, out of 100.
func (c candidate) points() (sum float64) {
	for _, e := range c.Episodes {
		sum += e.Score
	}
	return 100 * sum / float64(len(c.Episodes))
}

func (c candidate) replay(cases []task.Case) (episodes []task.Episode) {
	for _, wanted := range cases {
		e := c.Episodes[slices.IndexFunc(c.Episodes, func(e episode) bool { return e.Case == wanted })]
		episodes = append(episodes, task.Episode{Case: e.Case, Outcome: e.Outcome, Score: e.Score, Progress: e.Progress})
	}
	return episodes
}

func (p pool) check() error {
	if len(p.Candidates) == 0 || len(p.Candidates[0].Episodes) == 0 {
		return errors.New("it has no episodes")
	}
	for i, c := range p.Candidates {
		if !slices.Equal(c.cases(), p.Candidates[0].cases()) {
			return fmt.Errorf("candidate %d played other cases than the first", i+1)
		}
	}
	return nil
}

// encode gives each episode one line.
func (p pool) encode() ([]byte, error) {
	data, err := json.MarshalIndent(p, "", "\t")
	return []byte(strings.NewReplacer("\n\t\t\t\t\t", " ", "\n\t\t\t\t}", " }").Replace(string(data)) + "\n"), err
}

func readPools(files fs.FS, pattern string) (pools []pool, err error) {
	names, err := fs.Glob(files, pattern)
	for _, name := range names {
		p := pool{name: strings.TrimSuffix(path.Base(name), ".json")}
		data, err := fs.ReadFile(files, name)
		if err == nil {
			err = json.Unmarshal(data, &p)
		}
		if err == nil {
			err = p.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		pools = append(pools, p)
	}
	return pools, err
}
