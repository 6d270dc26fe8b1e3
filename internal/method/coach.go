package method

import (
	"context"
	"fmt"
	"slices"

	"etude/internal/git"
	"etude/internal/lab"
	"etude/internal/library"
	"etude/internal/readout"
	"etude/internal/task"
)

// The tags of the first adapter, and of the latest that was kept.
const (
	rootTag  = "root"
	finalTag = "final"
)

// Bounds on what every later prompt carries, and on what a coach is given to read.
const (
	mostAdapterKB      = 8
	mostTranscriptSize = 256 << 10
)

// A version is an adapter, and the batch of attempts that had it.
type version struct {
	task.Revision
	stints []stint
	works  []lab.Work
	vals   [][]task.Episode
}

// coach revises the adapter after each batch. Every batch has the same tasks and
// the same start, so that only the adapter differs.
func coach(ctx context.Context, s *study) ([]entry, error) {
	k := &keeper{study: s, now: s.skills}
	best, err := s.tryVersion(ctx, 0, s.skills.Adapter())
	if err == nil {
		best.Tag, err = k.tag(ctx, s.key("coach", rootTag), rootTag, library.NumberTag)
	}
	if err != nil {
		return nil, err
	}
	best.Kept = true
	versions := []*version{best}
	if err := lab.Find(ctx, s.lab, best.Revision); err != nil {
		return nil, err
	}
	for number := 1; number <= s.Revisions; number++ {
		text, err := s.revise(ctx, number, best, versions)
		if err != nil {
			return nil, err
		} else if text == "" {
			continue
		}
		next, err := s.tryVersion(ctx, number, text)
		if err != nil {
			return nil, err
		}
		next.Kept = !slices.ContainsFunc(next.works, lab.Work.CutShort) && !s.grounds[0].better(slices.Concat(best.vals...), slices.Concat(next.vals...))
		if err := k.publish(ctx, next); err != nil {
			return nil, err
		}
		if versions = append(versions, next); next.Kept {
			best = next
		}
	}
	_, err = k.tag(ctx, s.key("coach", finalTag), finalTag, library.MoveTag)
	return best.entries(k.now), err
}

// tryVersion has a batch of attempts made with an adapter, and plays what they leave on val.
func (s *study) tryVersion(ctx context.Context, number int, text string) (_ *version, err error) {
	v := &version{Revision: task.Revision{Place: task.Place{Key: s.key("coach", number), Repeat: s.repeat}, Version: number, Text: text}}
	for _, g := range s.grounds {
		for try := 1; try <= max(1, s.Batch); try++ {
			v.stints = append(v.stints, stint{key: under(v.Key, g.ID, try), ground: g, from: g.start, skills: s.skills.WithAdapter(text), number: number*max(1, s.Batch) + try})
		}
	}
	if v.works, err = s.act(ctx, v.stints...); err != nil {
		return nil, err
	}
	for i, work := range v.works {
		val, err := v.stints[i].val(ctx, work.Tree)
		if err != nil {
			return nil, err
		}
		v.vals, v.Usage = append(v.vals, val), v.Usage.Plus(work.Usage)
	}
	v.Val = s.grounds[0].total(slices.Concat(v.vals...))
	return v, nil
}

// revise returns a coach's next adapter, or "" if it left none that is new and fit.
func (s *study) revise(ctx context.Context, number int, best *version, versions []*version) (string, error) {
	latest, g := versions[len(versions)-1], s.grounds[0]
	d := s.brief(s.key("coach", number, "coach"), lab.Coach, g, g.start, number, true).give(".", paper(adapterFile, best.Text)).take(adapterFile)
	var attempts, history []string
	for i, work := range latest.works {
		if work.Ending == lab.NotBegun {
			continue
		}
		transcript, err := s.lab.Transcript(latest.stints[i].key)
		if err != nil {
			return "", err
		}
		name := fmt.Sprintf("transcripts/%d.txt", i+1)
		d.give(".", git.Files{name: {Mode: git.Regular, Data: transcript[max(0, len(transcript)-mostTranscriptSize):]}})
		attempts = append(attempts, fmt.Sprintf("`%s`: %s, val %s; %s", name, latest.stints[i].ID, readout.Total(g.total(latest.vals[i])), readout.Spending(work.Usage)))
	}
	for _, v := range versions {
		d.give(".agents/versions", paper(fmt.Sprint(v.Version, ".md"), v.Text))
		history = append(history, readout.Revision(v.Revision))
	}
	d.add("batch", map[string]any{"Version": latest.Version, "Best": best.Version, "MostKB": mostAdapterKB, "Attempts": attempts, "Versions": history})
	work, err := s.lab.Attempt(ctx, d.Brief)
	if err != nil || work.Ending == lab.NotBegun {
		return "", err
	}
	text, why := Text(work.Papers[adapterFile]), ""
	switch {
	case len(text) > mostAdapterKB<<10:
		why = fmt.Sprintf("is over %d KB", mostAdapterKB)
	case text == "" || slices.ContainsFunc(versions, func(v *version) bool { return Text([]byte(v.Text)) == text }):
		why = "has nothing new"
	default:
		return text + "\n", nil
	}
	return "", s.lab.Say(ctx, under(d.Key, "said"), fmt.Sprintf("adapter version %d %s, and is not tried", number, why))
}

// publish commits and tags a version, and takes it back if it did worse.
func (k *keeper) publish(ctx context.Context, v *version) (err error) {
	before := k.now
	message := fmt.Sprintf("Revise %s\n\nActors scored %s on val with it.\n", adapterFile, readout.Total(v.Val))
	if err = k.commit(ctx, under(v.Key, "commit"), message, before.WithAdapter(v.Text)); err == nil {
		v.Tag, err = k.tag(ctx, under(v.Key, "tag"), fmt.Sprint("adapter-", v.Version), library.NumberTag)
	}
	if err == nil && !v.Kept {
		err = k.commit(ctx, under(v.Key, "back"), "Roll back "+adapterFile+"\n\nActors did worse with the revision, or had no fair trial of it.\n", before)
	}
	if err != nil {
		return err
	}
	return lab.Find(ctx, k.lab, v.Revision)
}

// entries returns each task's best program of the batch.
func (v *version) entries(skills *library.Library) (entries []entry) {
	var best []task.Episode
	for i, st := range v.stints {
		if len(entries) == 0 || entries[len(entries)-1].ground != st.ground {
			entries, best = append(entries, entry{ground: st.ground, arm: "coach", skills: skills}), nil
		}
		if best == nil || st.better(v.vals[i], best) {
			best, entries[len(entries)-1].work = v.vals[i], v.works[i]
		}
	}
	return entries
}
