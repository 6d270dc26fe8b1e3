package library

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const foreign = `---
name: rim
description: >
  Grasp a bowl:
  by its rim
license: MIT # as its author wrote
allowed-tools: [Bash]
metadata:
  version: "1.0"
  notes: |
    one

    two
  status: verified
  etude-status: verified
  etude-sources: b/2
  etude-evidence: It won.
---
Pinch it — gently.

---
`

func TestParseKeepsOtherKeys(t *testing.T) {
	s := must(ParseSkill("rim", []byte(foreign)))
	same(t, []any{s.Description, s.Body, s.Status, s.Sources}, []any{"Grasp a bowl: by its rim", "Pinch it — gently.\n\n---\n", Verified, []string{"b/2"}})
	holds(t, string(s.Bytes()), "license: MIT # as its author wrote\nallowed-tools: [Bash]\nmetadata:\n  version: \"1.0\"\n")
	same(t, must(ParseSkill("rim", s.Bytes())), s)

	windows := strings.ReplaceAll(foreign, "\n", "\r\n")
	for _, text := range []string{"\uFEFF" + windows, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))} {
		same(t, must(ParseSkill("rim", []byte(text))), s)
	}
}

func TestProposalsClaimNothing(t *testing.T) {
	file := string(must(ParseProposal("rim", []byte(foreign))).Bytes())
	holds(t, file, "etude-status: unverified")
	for _, claim := range []string{" verified", "b/2", "It won", "Bash"} {
		same(t, strings.Contains(file, claim), false)
	}
}

func TestParseRefuses(t *testing.T) {
	for front, want := range map[string]string{
		"":                                    "no name",
		"name: b\ndescription: d\n":           "make them the same",
		"name: a\n":                           "no description",
		"name: a\ndescription: when: x\n":     "line 3",
		"name: a\ndescription: [d]\n":         "must be text",
		"name: a\nname: a\n":                  "repeated",
		"- a\n":                               "key: value",
		"name: &n a\ndescription: d\nx: *n\n": "alias",
		"name: a\ndescription: caf\xe9\n":     "not UTF-8",
		"name: a\ndescription: d\nmetadata: {etude-status: verifed}\n": `did you mean "verified"`,
	} {
		_, err := ParseSkill("a", []byte("---\n"+front+"---\n"))
		holds(t, err, want)
	}
	_, err := ParseSkill("a", []byte("# A"))
	holds(t, err, "no front matter")
}

var (
	anyText = rapid.OneOf(rapid.String(), rapid.StringMatching(`(---|\n|\r| |: |#|"|'|\||null|1\.0|a|\t){0,8}`))
	anyName = rapid.SampledFrom([]string{"a", "a-2", "b", "123", "no"})

	anySkill = rapid.Custom(func(t *rapid.T) Skill {
		return Skill{
			Name: anyName.Draw(t, "name"), Body: anyText.Draw(t, "body"),
			Description: anyText.Filter(func(s string) bool { return oneLine(s) != "" }).Draw(t, "description"),
			Status:      Status(rapid.SampledFrom(statuses).Draw(t, "status")), Why: anyText.Draw(t, "why"),
			Sources: rapid.SliceOfN(anyText, 0, 3).Draw(t, "sources"), Evidence: rapid.SliceOfN(anyText, 0, 3).Draw(t, "evidence"),
		}
	})
)

func TestSkillRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anySkill.Draw(t, "skill")
		if read, err := ParseSkill(s.Name, s.Bytes()); err != nil || !reflect.DeepEqual(read, s.tidy()) {
			t.Fatalf("%s\ngave %#v, %v", s.Bytes(), read, err)
		}
	})
}
