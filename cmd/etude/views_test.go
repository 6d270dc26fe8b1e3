package main

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"etude/internal/web"
	"etude/internal/web/crawl"
)

// views RUN follows every link of a run's dashboard. Standard output gets a line
// for each page: its path after a slash, a colon, and its words.
func views(ts *testscript.TestScript, args []string) {
	dashboard := web.New(web.Options{Runs: func() map[string]string { return map[string]string{"run": ts.MkAbs(args[0])} }})
	defer dashboard.Close()
	ts.Check(dashboard.Prepare(context.Background(), "run"))
	server := httptest.NewServer(dashboard)
	defer server.Close()
	pages, err := crawl.All(server.URL + dashboard.Path("run"))
	ts.Check(err)
	for _, page := range pages {
		_, _ = fmt.Fprintf(ts.Stdout(), "/%s: %s\n", page.Path, page.Text())
	}
}
