package hosted

import (
	"regexp"
	"strings"
	"testing"
)

func TestATaskIsToldOnlyTheRulesThatBearOnIt(t *testing.T) {
	subject := regexp.MustCompile(`(?m)^(?:One|A|The) (object|drawer|microwave|stove) is`)
	for instruction, want := range map[string]string{
		"Turn on the stove":                             "stove",
		"turn on the stove and put the moka pot on it":  "object stove",
		"Open the top drawer and put the bowl inside":   "drawer",
		"put the mug in the microwave and close it":     "microwave",
		"pick up the milk and place it in the basket":   "",
		"Pick the bowl in the drawer and put it on top": "object",
	} {
		var got []string
		for _, match := range subject.FindAllStringSubmatch(liberoSuccess(instruction), -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: told of %v, want %s", instruction, got, want)
		}
	}
}
