package task

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseCases(t *testing.T) {
	for text, want := range map[string]string{
		"7": "[7]", "101-103,115": "[101 102 103 115]", " 3 - 4 , 1": "[3 4 1]",
		"007,7,6-8": "[7 6 8]", "0": "[0]", "4294967295": "[4294967295]",
	} {
		if got, err := ParseCases(text); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestParseCasesSaysWhatIsWrong(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a seed":    {"", "1,", "-1", "1-", "+1", "1.5", "1-2-3", "0x10", "1_0", "1..3", "٣", "4294967296"},
		"write 3-9":        {"9-3"},
		"more than 100000": {"0-100000", "0-4294967295", "1-60000,70001-130000"},
	} {
		for _, text := range texts {
			if _, err := ParseCases(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestFormatCasesRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := rapid.Map(rapid.IntRange(0, 12), func(seed int) Case { return Case(fmt.Sprint(seed)) })
		cases := rapid.SliceOfNDistinct(one, 1, 10, rapid.ID).Draw(t, "cases")
		if got, err := ParseCases(FormatCases(cases)); err != nil || !slices.Equal(got, cases) {
			t.Fatalf("%q reads as %v, %v", FormatCases(cases), got, err)
		}
	})
	if got := FormatCases([]Case{"1", "2", "3", "5", "layout"}); got != "1-3,5,layout" {
		t.Errorf("got %q", got)
	}
}
