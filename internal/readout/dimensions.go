package readout

import (
	"fmt"
	"io"

	"etude/internal/task"
)

// partial ends a score, where a benchmark gives partial credit.
func partial(credit *float64) string {
	if credit == nil {
		return ""
	}
	return fmt.Sprintf(", partial score %.0f%%", 100**credit)
}

// Dimensions writes a line for each, and one for their mean if there are several.
func Dimensions(w io.Writer, dimensions []task.Dimension) {
	var score, credit float64
	for _, d := range dimensions {
		fmt.Fprintf(w, "%s: %d/%d passed, %.0f%%%s (95%% interval %.0f-%.0f%%; %s)\n",
			d.Name, d.Passed, d.Cases, 100*d.Score, partial(&d.Partial), 100*d.Interval[0], 100*d.Interval[1], Count(d.Tasks, "task"))
		score, credit = score+d.Score/float64(len(dimensions)), credit+d.Partial/float64(len(dimensions))
	}
	if len(dimensions) > 1 {
		fmt.Fprintf(w, "Mean of %s: %.0f%% passed%s\n", Count(len(dimensions), "dimension"), 100*score, partial(&credit))
	}
}
