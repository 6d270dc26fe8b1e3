package archive

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"etude/internal/lab"
	"etude/internal/task"
)

// An Attempt is one that has begun.
type Attempt struct {
	lab.Opening
	// Work is nil until it has ended.
	Work    *lab.Work
	Usage   task.Usage
	Batches []*Batch
	// Workspace is set while it waits for someone outside.
	Workspace string
	// State is a word or two on how it stands, or how it ended.
	State string
}

// States of an attempt that has not ended.
const (
	AtWork      = "at work"
	Waiting     = "waiting"
	Interrupted = "interrupted"
)

func (r *Run) linkAttempts() {
	r.Attempts, r.attempts = make([]*Attempt, 0, len(r.Openings)), make(map[string]*Attempt, len(r.charges))
	for _, opening := range r.Openings {
		a := &Attempt{Opening: opening}
		r.Attempts, r.attempts[a.Key] = append(r.Attempts, a), a
	}
	// An earlier release recorded no openings, but charged every attempt.
	var earlier []*Attempt
	for key := range maps.Keys(r.charges) {
		if r.attempts[key] == nil && key != lab.ClockKey {
			a := &Attempt{Opening: r.guessOpening(key)}
			earlier, r.attempts[key] = append(earlier, a), a
		}
	}
	for _, b := range r.Batches {
		if a := r.attempts[b.Attempt]; a != nil {
			a.Batches = append(a.Batches, b)
		}
	}
	ended := func(a *Attempt) int { return cmp.Or(r.Works[a.Key].Position, math.MaxInt32) }
	slices.SortFunc(earlier, func(a, b *Attempt) int { return cmp.Or(ended(a)-ended(b), cmp.Compare(a.Key, b.Key)) })
	r.Attempts = slices.Concat(earlier, r.Attempts)

	for _, waiting := range r.Waiting {
		if a := r.attempts[waiting.Attempt]; a != nil {
			a.Workspace = waiting.Workspace
		}
	}
	for _, a := range r.Attempts {
		switch work, ended := r.Works[a.Key]; {
		case ended:
			a.Work, a.State = &work.Work, cmp.Or(strings.ReplaceAll(string(work.Ending), "_", " "), "done")
		case a.Workspace != "":
			a.State = Waiting
		case r.Status == lab.Running:
			a.State = AtWork
		default:
			a.State = Interrupted
		}
		if a.Usage = r.charges[a.Key]; a.Work != nil {
			a.Usage.Seconds = a.Work.Seconds
		}
	}
}

// guessOpening reads what it can from the keys that the methods of earlier releases chose.
func (r *Run) guessOpening(key string) lab.Opening {
	o := lab.Opening{Key: key, Role: lab.Actor}
	for _, t := range r.Tasks {
		if o.Task == "" || strings.Contains(key+"/", "/"+t.ID+"/") {
			o.Task, o.From = t.ID, r.Start(t.ID)
		}
	}
	roles := map[string]string{"curator": lab.Curator, "fold": lab.Curator, "coach": lab.Coach, "tune": lab.Tuner}
	if o.Role = cmp.Or(roles[path.Base(key)], o.Role); strings.Contains(key, "/pair/") {
		o.Role = lab.Verifier
	}
	return o
}

// Played counts its recorded episodes, and Passed those of them that passed.
func (a *Attempt) Played() (episodes int) {
	for _, b := range a.Batches {
		episodes += len(b.Episodes)
	}
	return episodes
}

// Passed goes with Played.
func (a *Attempt) Passed() (episodes int) {
	for _, b := range a.Batches {
		episodes += b.Passed
	}
	return episodes
}

// Name is its key without its method and its task, which tells it from the task's other attempts.
func (a *Attempt) Name() string {
	before, after, found := strings.Cut(a.Key+"/", "/"+a.Task+"/")
	if !found {
		after = a.Key
	} else if strings.Contains(before, "/") { // a repeat, or a version of the adapter
		after = before + "/" + after
	}
	words := strings.Split(strings.Trim(after, "/"), "/")
	if last := len(words) - 1; a.Role == lab.Verifier && words[last] == "0" {
		words[last] = "control"
	} else if a.Role == lab.Verifier {
		words[last] = "with proposal " + words[last]
	} else if last > 0 && strings.Trim(words[last-1]+words[last], "0123456789") == "" { // a round and a slot, as in a candidate's name
		words = append(words[:last-1], words[last-1]+"."+words[last])
	}
	return cmp.Or(strings.Join(words, " "), a.Role)
}
