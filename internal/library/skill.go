package library

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"etude/internal/git"
	"etude/internal/suggest"
)

// A Status says how far a skill has been proved.
type Status string

// The statuses. An Unverified skill was imported, or written by a person.
const (
	Verified    Status = "verified"
	Provisional Status = "provisional"
	Unverified  Status = "unverified"
	Retired     Status = "retired"
)

var statuses = []string{string(Verified), string(Provisional), string(Unverified), string(Retired)}

// A Skill is one lesson, in the Agent Skills format.
type Skill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Body        string   `json:"body,omitempty"`
	Status      Status   `json:"status"`
	Sources     []string `json:"sources,omitempty"`
	// Evidence is written by etude, one line each.
	Evidence []string `json:"evidence,omitempty"`
	// Why a retired skill was retired, and the status that it had.
	Why string `json:"why,omitempty"`
	Was Status `json:"was,omitempty"`
	// Files are those beside SKILL.md, by their path in the skill's folder.
	Files git.Files `json:"-"`

	// The keys that are not etude's, as YAML: at the top, and under metadata.
	otherKeys, otherMetadata string
}

// Template is the skeleton of a SKILL.md.
const Template = `---
name: NAME
description: <One sentence, with no colon, on what this repairs and when to read it>
---

## When it applies

<What can be seen, in a task or a trace, that calls for this skill>

## What goes wrong

<The failure and its cause, or the one that you avoided>

## How to repair it

<What to do instead, in terms that hold for other tasks. A short code sketch may follow>
`

// The keys under metadata. The format asks for names that nobody else would use.
const (
	statusKey   = "etude-status"
	sourcesKey  = "etude-sources"
	evidenceKey = "etude-evidence"
	whyKey      = "etude-retired-because"
	wasKey      = "etude-retired-from"
)

// The format's bounds.
const longestName, longestDescription = 64, 1024

var (
	namePattern = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(|.*?\n)---[ \t]*(?:\n|\z)`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func validName(name string) bool { return len(name) <= longestName && namePattern.MatchString(name) }

func decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not UTF-8 text; save it as that")
	}
	return lineEnds.Replace(string(data)), nil
}

// ParseSkill reads the SKILL.md of the folder name. With name "", any will do.
func ParseSkill(name string, data []byte) (Skill, error) { return parse(name, data) }

// ParseProposal reads an agent's SKILL.md. It drops what the agent claims of the
// skill's standing, and the keys by which it would grant itself tools or hooks.
func ParseProposal(name string, data []byte) (Skill, error) {
	return parse(name, data, statusKey, sourcesKey, evidenceKey, whyKey, wasKey, "status", "sources", "evidence", "allowed-tools", "hooks")
}

func parse(name string, data []byte, dropped ...string) (Skill, error) {
	text, err := decode(data)
	if err != nil {
		return Skill{}, err
	}
	at := frontMatter.FindStringSubmatchIndex(text)
	if at == nil {
		return Skill{}, errors.New("it has no front matter; begin with `name:` and `description:` between two lines of `---`")
	}
	var s Skill
	// Blank lines keep YAML's line numbers those of the file.
	if err := s.readFront(strings.Repeat("\n", strings.Count(text[:at[2]], "\n"))+text[at[2]:at[3]], dropped); err != nil {
		return Skill{}, err
	}
	s.Body = text[at[1]:]
	s = s.tidy()
	return s, s.check(cmp.Or(name, s.Name))
}

func (s Skill) check(folder string) error {
	switch {
	case !validName(folder) && folder != "":
		return fmt.Errorf("%.80q is no name for a skill; use at most %d lowercase letters, digits and single hyphens", folder, longestName)
	case s.Name == "":
		return fmt.Errorf("the front matter has no name; add `name: %s`", cmp.Or(folder, "NAME"))
	case s.Name != folder:
		return fmt.Errorf("the front matter says `name: %.80s`, but the folder is %s; make them the same", s.Name, folder)
	case s.Description == "":
		return errors.New("the front matter has no description; say in a sentence what the skill repairs and when to read it")
	case utf8.RuneCountInString(s.Description) > longestDescription:
		return fmt.Errorf("the description is over %d characters; move the detail to the body", longestDescription)
	case !slices.Contains(statuses, string(s.Status)):
		return errors.New(suggest.Unknown(statusKey, string(s.Status), statuses))
	}
	return nil
}

func (s *Skill) readFront(text string, dropped []string) (err error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return fmt.Errorf("the front matter is not YAML (%s); put quotes around a value that holds a colon", strings.TrimPrefix(err.Error(), "yaml: "))
	} else if len(document.Content) == 0 {
		return nil
	}
	top, others, err := split(document.Content[0], dropped, "name", "description", "metadata")
	if err != nil {
		return err
	}
	ours, otherMetadata, err := split(top["metadata"], dropped, statusKey, sourcesKey, evidenceKey, whyKey, wasKey)
	value := func(node *yaml.Node) (text string) {
		if node != nil && node.Decode(&text) != nil && err == nil {
			err = fmt.Errorf("the value on line %d must be text; put quotes around it", node.Line)
		}
		return text
	}
	*s = Skill{
		Name: value(top["name"]), Description: value(top["description"]), Status: Status(value(ours[statusKey])),
		Sources: strings.Split(value(ours[sourcesKey]), "\n"), Evidence: strings.Split(value(ours[evidenceKey]), "\n"),
		Why: value(ours[whyKey]), Was: Status(value(ours[wasKey])), otherKeys: others, otherMetadata: otherMetadata,
	}
	return err
}

// split parts a mapping into the values of some keys, and the rest as YAML.
func split(mapping *yaml.Node, dropped []string, keys ...string) (values map[string]*yaml.Node, rest string, err error) {
	if mapping == nil || mapping.Tag == "!!null" {
		return nil, "", nil
	} else if mapping.Kind != yaml.MappingNode {
		return nil, "", fmt.Errorf("line %d must begin lines of `key: value`", mapping.Line)
	}
	values = map[string]*yaml.Node{}
	others := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key := pair[0].Value; {
		case slices.Contains(dropped, key):
		case values[key] != nil, pair[0].Tag == "!!merge", pair[0].Kind != yaml.ScalarNode:
			return nil, "", fmt.Errorf("the key on line %d is repeated, or is no plain word; remove it", pair[0].Line)
		case slices.Contains(keys, key):
			values[key] = pair[1]
		default:
			others.Content = append(others.Content, pair...)
		}
	}
	if len(others.Content) > 0 {
		if rest = marshal(others); yaml.Unmarshal([]byte(rest), new(any)) != nil {
			return nil, "", errors.New("the front matter repeats a key, or uses an alias; write each value out once")
		}
	}
	return values, rest, nil
}

func marshal(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	// Only text and parsed nodes come here, and nothing fails to write to memory.
	_, _ = encoder.Encode(value), encoder.Close()
	return text.String()
}

// tidy returns the skill as it would be after a trip through its file.
func (s Skill) tidy() Skill {
	s.Description, s.Why, s.Status = oneLine(s.Description), oneLine(s.Why), cmp.Or(s.Status, Unverified)
	s.Sources, s.Evidence = sortedSet(s.Sources), lines(s.Evidence)
	if s.Body = strings.TrimLeft(strings.TrimRight(cleanText(s.Body), " \t\n"), "\n"); s.Body != "" {
		s.Body += "\n"
	}
	if s.Status != Retired {
		s.Why, s.Was = "", ""
	}
	return s
}

func cleanText(text string) string {
	return lineEnds.Replace(strings.ReplaceAll(strings.ToValidUTF8(text, "�"), "\x00", "�"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(cleanText(text)), " ") }

func lines(texts []string) (kept []string) {
	for _, text := range texts {
		if text = oneLine(text); text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}

func sortedSet(texts []string) []string {
	texts = lines(texts)
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Bytes returns the skill's SKILL.md.
func (s Skill) Bytes() []byte {
	s = s.tidy()
	file := bytes.NewBufferString("---\n")
	file.WriteString(field("name", s.Name) + field("description", s.Description) + s.otherKeys + "metadata:\n")
	metadata := s.otherMetadata + field(statusKey, string(s.Status)) + field(sourcesKey, s.Sources...) +
		field(evidenceKey, s.Evidence...) + field(whyKey, s.Why) + field(wasKey, string(s.Was))
	for line := range strings.Lines(metadata) {
		file.WriteString("  " + line)
	}
	file.WriteString("---\n\n" + s.Body)
	return file.Bytes()
}

// field writes a list as lines of one text, since the format allows only text.
func field(key string, values ...string) string {
	if text := strings.Join(values, "\n"); text != "" {
		return marshal(map[string]string{key: text})
	}
	return ""
}
