// Racing measures what successive halving loses against playing everything, on
// recorded pools of real candidates. `racing record` adds a pool.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

//go:embed pools/*.json
var recorded embed.FS

func main() {
	asJSON := flag.Bool("json", false, "print JSON")
	flag.Parse()
	var err error
	switch {
	case flag.NArg() == 0:
		err = bench(context.Background(), os.Stdout, *asJSON)
	case flag.Arg(0) == "record":
		err = record(context.Background(), flag.Args()[1:])
	default:
		err = fmt.Errorf("unknown command %q; run `racing [--json]` or `racing record`", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func bench(ctx context.Context, out io.Writer, asJSON bool) error {
	pools, err := readPools(recorded, "pools/*.json")
	if err != nil {
		return err
	}
	r, err := measure(ctx, pools)
	if err != nil {
		return err
	}
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	const row = "  %-26s%8.2f%8.0f%8.1f%9.0f%%%s\n"
	fmt.Fprintf(out, "%-28s%8s%8s%8s%10s  %s\n", fmt.Sprintf("points lost in %d orders", orders), "mean", "worst", "by lot", "episodes", "candidates' points")
	for _, p := range r.Pools {
		points := slices.Sorted(slices.Values(p.Points))
		slices.Reverse(points)
		fmt.Fprintf(out, row, p.Name, p.Lost, p.Worst, p.LostByLot, 100*p.Share, "  "+strings.Trim(fmt.Sprintf("%.0f", points), "[]"))
	}
	fmt.Fprintf(out, row, "all pools", r.Lost, r.Worst, r.LostByLot, 100*r.Share, "")
	fmt.Fprintf(out, "racing loses %.2f points against playing everything, with %.0f%% of the episodes\n", r.Lost, 100*r.Share)
	return nil
}
