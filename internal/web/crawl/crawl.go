// Package crawl reads a dashboard as someone would who followed every link. It is for tests.
package crawl

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// A Page is one that was reached.
type Page struct {
	// Path follows the address that the crawl began at.
	Path string
	*html.Node
}

// Text is what its main part says, with one space between words.
func (p Page) Text() string {
	var words []string
	for n := range p.Descendants() {
		if n.Type == html.ElementNode && n.Data == "main" {
			for inner := range n.Descendants() {
				if inner.Type == html.TextNode {
					words = append(words, strings.Fields(inner.Data)...)
				}
			}
		}
	}
	return strings.Join(words, " ")
}

// All returns the pages under an address. A link that fails, or leaves the server, is an error.
// Of links that differ only in their queries' values, it follows the first.
func All(address string) (pages []Page, err error) {
	first, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{first.Path: true}
	for queue := []*url.URL{first}; len(queue) > 0; queue = queue[1:] {
		base := queue[0]
		page := Page{Path: strings.TrimPrefix(base.String(), address)}
		if page.Node, err = fetch(base.String()); err != nil {
			return nil, err
		}
		pages = append(pages, page)
		for n := range page.Descendants() {
			for _, attribute := range n.Attr {
				if attribute.Key != "href" && attribute.Key != "src" {
					continue
				}
				link, err := base.Parse(attribute.Val)
				if err != nil || link.Scheme != first.Scheme || link.Host != first.Host {
					return nil, fmt.Errorf("%s leads to %q", page.Path, attribute.Val)
				} else if n.Data == "base" {
					base = link
				} else if kind := kindOf(link); n.Data == "a" && !seen[kind] && strings.HasPrefix(link.Path, first.Path) && path.Base(link.Path) != "video" {
					seen[kind], queue = true, append(queue, link)
				}
			}
		}
	}
	return pages, nil
}

func kindOf(link *url.URL) string {
	query := link.Query()
	for name := range query {
		query.Set(name, "")
	}
	return link.Path + query.Encode()
}

func fetch(address string) (*html.Node, error) {
	answer, err := http.Get(address)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		var said [300]byte
		size, _ := answer.Body.Read(said[:])
		return nil, fmt.Errorf("%s: %s: %s", address, answer.Status, said[:size])
	}
	return html.Parse(answer.Body)
}
