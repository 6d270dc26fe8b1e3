package web

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"etude/internal/archive"
	"etude/internal/lab"
	"etude/internal/task"
	"etude/internal/transcript"
)

type attemptList struct {
	Attempts []*archive.Attempt
	Pager    pager
}

func attemptsPage(p *page) error {
	var list attemptList
	for _, a := range slices.Backward(p.Attempts) {
		if id := p.Asked("task"); id == "" || id == a.Task {
			list.Attempts = append(list.Attempts, a)
		}
	}
	list.Attempts, list.Pager = paginate(p, list.Attempts, 100, 1)
	return p.show("attempts", "attempts", "Attempts", list)
}

type attempt struct {
	*archive.Attempt
	Node    *archive.Node
	Prompt  string
	Hints   []lab.Hint
	Entries []*entry
	// Next is where the next page of the transcript begins, if there is one.
	Next int64
	// Unplaced are the batches that no entry stands for.
	Unplaced []*archive.Batch
	Trouble  error

	traced []*archive.Batch
}

// Rest is an entry for the Unplaced.
func (a attempt) Rest() entry { return entry{Batches: a.Unplaced} }

type entry struct {
	*transcript.Entry
	Batches []*archive.Batch
	// Seen are the episodes that its sim commands looked at.
	Seen []sight
}

type sight struct {
	*archive.Episode
	Call string
}

// Long is true if its output is better folded.
func (e entry) Long() bool { return strings.Count(e.Output, "\n") > 14 || len(e.Output) > 1500 }

func attemptPage(p *page) error {
	a := attempt{Attempt: p.Attempt(p.request.PathValue("key"))}
	if a.Attempt == nil {
		return missing("The run has no such attempt.")
	}
	a.Node = p.Node(a.Key)
	for _, hint := range p.Hints {
		if hint.Attempt == a.Key {
			a.Hints = append(a.Hints, hint)
		}
	}
	if file, err := p.Paper(a.Attempt, "prompt.md"); err == nil {
		prompt, _ := io.ReadAll(io.LimitReader(file, 1<<20))
		a.Prompt = string(prompt)
		_ = file.Close()
	}
	if err := a.read(p, int64(max(0, p.number("from")))); !errors.Is(err, fs.ErrNotExist) {
		a.Trouble = err
	}
	return p.show("attempt", "attempts", "Attempt "+a.Name(), a)
}

func (a *attempt) read(p *page, from int64) error {
	file, err := p.Paper(a.Attempt, "transcript")
	if err != nil {
		return err
	}
	defer file.Close()
	var cuts []int64
	// tune's samples have no trace to lead to.
	a.traced = slices.DeleteFunc(slices.Clone(a.Batches), func(b *archive.Batch) bool { return b.Tree == "" })
	for _, b := range a.traced {
		if b.Stamp != nil {
			cuts = append(cuts, b.Stamp.Said)
		}
	}
	entries, next, err := transcript.Read(file, from, cuts)
	for _, e := range entries {
		a.Entries = append(a.Entries, &entry{Entry: e})
	}
	a.Next = next
	a.place(from)
	a.spot(from)
	return err
}

// sim matches a use of it, with its command and the rest of that.
var sim = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bsim (run|wait|trace|frame|sheet|video|diff)\b([^;&|\n]*)`)
})

// place gives each batch to the entry that was under way when it ended.
func (a *attempt) place(from int64) {
	var runs []*entry
	for _, e := range a.Entries {
		for _, use := range sim().FindAllStringSubmatch(e.Text, -1) {
			if e.Kind == transcript.Command && use[1] == "run" {
				runs = append(runs, e)
			}
		}
	}
	for i, b := range a.traced {
		var found *entry
		switch {
		case b.Stamp != nil && (b.Stamp.Said < from || a.Next > 0 && b.Stamp.Said >= a.Next):
			continue
		case b.Stamp != nil:
			found = a.during(b.Stamp.Said, runs)
		case len(runs) == len(a.traced) && from == 0 && a.Next == 0: // it is under way, or an earlier release played it
			found = runs[i]
		}
		if found != nil {
			found.Batches = append(found.Batches, b)
		} else if len(a.Unplaced) < 100 {
			a.Unplaced = append(a.Unplaced, b)
		}
	}
}

// during prefers a `sim run`, since a model may make several calls at once.
func (a *attempt) during(offset int64, runs []*entry) *entry {
	for _, e := range runs {
		if e.Start <= offset && (offset < e.End || e.Open) {
			return e
		}
	}
	if at := slices.IndexFunc(a.Entries, func(e *entry) bool { return offset < e.End }); at >= 0 {
		return a.Entries[at]
	}
	return nil
}

// spot links commands such as `sim trace 101` to that case's latest episode.
func (a *attempt) spot(from int64) {
	latest := map[task.Case]*archive.Episode{}
	note := func(b *archive.Batch) {
		for _, e := range b.Episodes {
			latest[e.Case] = e
		}
	}
	for _, b := range a.traced {
		if b.Stamp != nil && b.Stamp.Said < from {
			note(b)
		}
	}
	for _, e := range a.Entries {
		for _, b := range e.Batches {
			note(b)
		}
		for _, use := range sim().FindAllStringSubmatch(e.Text, 20) {
			args := append(strings.Fields(use[2]), "")
			seen := sight{Episode: latest[task.Case(args[0])]}
			if at := slices.Index(args, "--call"); at >= 0 {
				seen.Call = args[at+1]
			}
			if e.Kind == transcript.Command && seen.Episode != nil && !slices.Contains(e.Seen, seen) {
				e.Seen = append(e.Seen, seen)
			}
		}
	}
}

// picture serves one that a tool showed the model.
func (s *Server) picture(w http.ResponseWriter, r *http.Request) error {
	line, _ := strconv.ParseInt(r.FormValue("line"), 10, 64)
	var data []byte
	err := s.withRun(r.Context(), r.PathValue("run"), func(run *archive.Run) error {
		a := run.Attempt(r.PathValue("key"))
		if a == nil {
			return missing("The run has no such attempt.")
		}
		file, err := run.Paper(a, "transcript")
		if err != nil {
			return err
		}
		defer file.Close()
		for _, picture := range transcript.Pictures(file, max(0, line)) {
			if fmt.Sprint(picture.Number) == r.FormValue("number") {
				data = picture.Data
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sendMedia(w, r, "image/", data)
}
