// Package transcript reads what an attempt said and did: the events of a
// vendor's CLI, the log of someone outside, or any command's plain output.
package transcript

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A Kind is what an entry is.
type Kind string

// The kinds.
const (
	// Said and Thought are a model's words, in Markdown.
	Said    Kind = "said"
	Thought Kind = "thought"
	// Command is a line for the shell, Edit a change to a file, and Tool any other call.
	Command Kind = "command"
	Edit    Kind = "edit"
	Tool    Kind = "tool"
	// Printed is plain output, and Note a line from etude or about the conversation.
	Printed Kind = "printed"
	Note    Kind = "note"
)

// Bounds on one page of a transcript.
const (
	mostEntries    = 250
	mostBytes      = 4 << 20
	mostPrintBytes = 16 << 10
	mostLineBytes  = 64 << 20
)

// An Entry is one thing said or done.
type Entry struct {
	Kind Kind
	// Title names a tool, or the file of an edit.
	Title string
	// Text is the words, the command, the arguments, or an edit's lines marked with + and -.
	Text     string
	Output   string
	Failed   bool
	Pictures []Picture
	// Start and End are where it lies in the transcript, its result included.
	Start, End int64
	// Open is true until a call has its result.
	Open bool
}

// A Picture is one that a tool showed the model.
type Picture struct {
	// Line is where its line starts, and Number counts those before it in that line.
	Line   int64
	Number int
	Data   []byte
}

type reader struct {
	entries []*Entry
	calls   map[string]*Entry
	// start and end are those of the line at hand.
	start, end int64
	cuts       []int64
	// plain is the entry that plain lines go to, and quoting is true while they are still its command.
	plain   *Entry
	quoting bool
}

// Read returns a page of entries from an offset, and the offset of the next page
// or else zero. Plain output is divided at the cuts, so that something can stand between.
func Read(transcript io.ReaderAt, from int64, cuts []int64) (entries []*Entry, next int64, err error) {
	r := reader{calls: map[string]*Entry{}, end: from, cuts: cuts}
	lines := bufio.NewReaderSize(io.NewSectionReader(transcript, from, 1<<62), 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return r.entries, 0, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		}
		// A page ends between calls, if it can.
		full := max(len(r.entries)/mostEntries, int((r.end-from)/mostBytes))
		if full > 1 || full > 0 && len(r.calls) == 0 && !r.quoting && (r.plain == nil || line[0] == '$') {
			return r.entries, r.end, nil
		}
		r.start, r.end = r.end, r.end+int64(len(line))
		if !r.event(line) {
			r.text(string(line))
		}
	}
}

func (r *reader) add(e Entry) *Entry {
	e.Start, e.End = r.start, r.end
	r.entries, r.plain, r.quoting = append(r.entries, &e), nil, false
	return &e
}

// event reports whether a line is one of a vendor's.
func (r *reader) event(line []byte) bool {
	if line[0] != '{' || r.quoting {
		return false
	}
	var e event
	// A member of an unexpected type spoils only itself.
	if _, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &e)); broken {
		return false
	}
	// Gemini CLI's first line could pass for Claude Code's, whose lines may have a timestamp too.
	return r.openCode(&e) || r.gemini(&e) || r.claude(&e) || r.codex(&e)
}

func (r *reader) text(line string) {
	note, isNote := strings.CutPrefix(line, "etude: ")
	switch e := r.plain; {
	case r.quoting && len(e.Text) < mostPrintBytes*4:
		e.Text, e.End = e.Text+"\n"+strings.TrimSuffix(line, "\n"), r.end
		r.quoting = unclosed(e.Text)
	case isNote:
		r.add(Entry{Kind: Note, Text: strings.TrimSpace(note)})
	case strings.HasPrefix(line, "$ sim "):
		r.plain = r.add(Entry{Kind: Command, Text: strings.TrimSuffix(line[2:], "\n")})
		r.quoting = unclosed(r.plain.Text)
	case e == nil || len(e.Output) > mostPrintBytes || e.Kind == Printed && slices.ContainsFunc(r.cuts, func(cut int64) bool { return e.Start < cut && cut <= r.start }):
		r.plain = r.add(Entry{Kind: Printed, Output: line})
	default:
		e.Output, e.End = e.Output+line, r.end
	}
}

func unclosed(command string) bool {
	_, err := shellquote.Split(command)
	return err != nil
}

// call adds an entry whose result comes later.
func (r *reader) call(id string, e Entry) {
	e.Open = true
	r.calls[id] = r.add(e)
}

// answer returns the entry that a result belongs to. Its call may be on the page before.
func (r *reader) answer(id string) *Entry {
	e := r.calls[id]
	if e == nil {
		e = r.add(Entry{Kind: Tool, Title: "result"})
	}
	delete(r.calls, id)
	e.Open, e.End = false, r.end
	return e
}

// Pictures returns those of the line that starts at an offset.
func Pictures(transcript io.ReaderAt, start int64) (pictures []Picture) {
	line, _ := bufio.NewReader(io.NewSectionReader(transcript, start, mostLineBytes)).ReadBytes('\n')
	r := reader{calls: map[string]*Entry{}, start: start}
	if len(line) > 0 && r.event(line) {
		for _, e := range r.entries {
			pictures = append(pictures, e.Pictures...)
		}
	}
	return pictures
}
