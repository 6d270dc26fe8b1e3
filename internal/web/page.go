package web

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"hash/fnv"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"etude/internal/archive"
	"etude/internal/lab"
	"etude/internal/readout"
)

//go:embed pages assets
var files embed.FS

// templates are parsed late, since this binary starts twice for every sandbox.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(words).ParseFS(files, "pages/*.html"))
})

// A page is one view of one request. Its links are relative to Base, which is the run's.
type page struct {
	*archive.Run
	ctx     context.Context
	request *http.Request
	query   url.Values

	Root, Base, Name string
	// View names the template, which is given the page, and Tab the part of the dashboard that it is in.
	View, Tab, Title string
	Data             any
	// Live is true if the script should keep asking for it.
	Live bool
}

type builder func(*page) error

func (s *Server) newPage(r *http.Request, run *archive.Run) *page {
	p := &page{Run: run, ctx: r.Context(), request: r, query: r.URL.Query(), Root: s.Path(""), Base: s.Path(""), Live: true}
	if run != nil {
		p.Name = r.PathValue("run")
		p.Base, p.Live = s.Path(p.Name), run.Status != lab.Finished
	}
	return p
}

func (s *Server) runPage(build builder) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body []byte
		err := s.withRun(r.Context(), r.PathValue("run"), func(run *archive.Run) (err error) {
			p := s.newPage(r, run)
			if err = build(p); err == nil {
				body, err = p.render()
			}
			return err
		})
		if err == nil {
			send(w, r, "text/html; charset=utf-8", body)
		}
		return err
	}
}

func (p *page) show(view, tab, title string, data any) error {
	p.View, p.Tab, p.Title, p.Data = view, tab, title, data
	return nil
}

func (p *page) render() ([]byte, error) {
	var out strings.Builder
	for _, name := range []string{"top", p.View, "bottom"} {
		if err := templates().ExecuteTemplate(&out, name, p); err != nil {
			return nil, err
		}
	}
	// Templates make markup harmless. This does the same for controls that reorder text.
	return []byte(readout.Plain(out.String())), nil
}

// send answers with nothing if the browser has the same already.
func send(w http.ResponseWriter, r *http.Request, kind string, body []byte) {
	sum := fnv.New64a()
	_, _ = sum.Write(body)
	w.Header().Set("Content-Type", kind)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum.Sum64()))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	data, err := files.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	send(w, r, map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}[path.Ext(name)]+"; charset=utf-8", data)
}

// With returns the page's own address with some of its query changed, in pairs
// of a name and a value. An empty value removes one. Any change goes back to the first page.
func (p *page) With(pairs ...any) string {
	query := url.Values{}
	for name := range p.query {
		if name != "page" || len(pairs) == 0 {
			query.Set(name, p.query.Get(name))
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		if name, value := fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]); value == "" {
			query.Del(name)
		} else {
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(p.Root+strings.TrimPrefix(p.request.URL.EscapedPath(), "/")+"?"+query.Encode(), "?")
}

// Asked returns a part of the query.
func (p *page) Asked(name string) string { return p.query.Get(name) }

func (p *page) number(name string) int {
	n, _ := strconv.Atoi(p.query.Get(name))
	return n
}

// chosenTask is nil if the query names none.
func (p *page) chosenTask() (*archive.Task, error) {
	id := p.Asked("task")
	if t := p.Task(id); t != nil || id == "" {
		return t, nil
	}
	return nil, missing(fmt.Sprintf("The run has no task %.80q.", id))
}

// A pager says which part of a long list is shown.
type pager struct {
	// First and Last count from 1.
	First, Last, Total   int
	Start, Back, On, End string
}

// paginate returns the page of a list that the query asks for, or else a fallback counted from 1.
func paginate[T any](p *page, list []T, size, fallback int) ([]T, pager) {
	pages := max(1, (len(list)+size-1)/size)
	number := p.number("page")
	if number == 0 {
		number = fallback
	}
	number = min(max(1, number), pages)
	shown := pager{First: (number-1)*size + 1, Last: min(number*size, len(list)), Total: len(list)}
	if number > 1 {
		shown.Start, shown.Back = p.With("page", 1), p.With("page", number-1)
	}
	if number < pages {
		shown.On, shown.End = p.With("page", number+1), p.With("page", pages)
	}
	return list[shown.First-1 : shown.Last], shown
}
