package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"etude/internal/secret"
)

const (
	// maxPiece bounds one event, or an answer that is not streamed.
	maxPiece = 64 << 20
	// retries is how often a CLI may meet an outage before a curt gateway calls it final.
	retries = 2
	// finalStatus is one that no CLI tries again.
	finalStatus = http.StatusFailedDependency
)

// A Refusal is the model's answer to a request that it did not serve.
type Refusal struct {
	Status  int
	Message string
	// Reset is when to try again, if the model said so.
	Reset time.Time
}

// TakeRefusal returns how the latest request since the last call was refused.
// Its Status is zero if that request was served.
func (g *Gateway) TakeRefusal() Refusal {
	g.mu.Lock()
	defer g.mu.Unlock()
	refusal := g.refusal
	g.refusal, g.refusals = Refusal{}, 0
	return refusal
}

// note records how a request fared, and reports whether to call its refusal final.
func (g *Gateway) note(r Refusal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refusal, g.refusals = r, g.refusals+1; r.Status == 0 {
		g.refusals = 0
	}
	lasting := r.Status >= 500 && (g.refusals > retries || !r.Reset.IsZero())
	return g.options.Curt && (lasting || r.Status == http.StatusTooManyRequests || r.Status == http.StatusPaymentRequired)
}

// receive readies an answer for the agent: counted as it passes, and without
// the key, which some servers quote when they refuse it.
func (g *Gateway) receive(response *http.Response, t *tally) error {
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = g.secrets.Conceal(value)
		}
	}
	response.Header.Del("Content-Length")
	response.ContentLength = -1
	body := &answer{Closer: response.Body, pieces: bufio.NewScanner(response.Body), secrets: g.secrets}
	body.pieces.Buffer(nil, maxPiece)
	body.pieces.Split(splitLines)
	response.Body = body
	switch {
	case t == nil:
	case response.StatusCode/100 == 2:
		g.note(Refusal{})
		t.served, body.tally = true, t
	default:
		said, err := io.ReadAll(io.LimitReader(body, 1<<20))
		if err != nil {
			return err
		}
		if g.note(refusalOf(response, said)) {
			// A CLI may also go by the words, so they go too.
			response.StatusCode, response.Header = finalStatus, http.Header{"Content-Type": {"application/json"}}
			said = []byte(`{"error":{"message":"etude: this turn ends here, and resumes when the model answers"}}`)
		}
		body.rest = said
	}
	return nil
}

func refusalOf(response *http.Response, said []byte) Refusal {
	var body struct {
		Error struct{ Message, Code string }
	}
	_ = json.Unmarshal(said, &body) // a member of another type spoils only itself
	message := cmp.Or(body.Error.Message, strings.TrimSpace(string(said)), http.StatusText(response.StatusCode))
	r := Refusal{Status: response.StatusCode, Message: fmt.Sprintf("%d: %.300s", response.StatusCode, message)}
	switch {
	case body.Error.Code == "insufficient_quota": // OpenAI's 429 that no wait ends
		r.Status = http.StatusPaymentRequired
	case bytes.Contains(said, []byte("API_KEY_INVALID")): // Google's 400 for a bad key
		r.Status = http.StatusUnauthorized
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 24); err == nil {
		r.Reset = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return r
}

// An answer passes in whole lines, so that no key slips through in two pieces.
type answer struct {
	io.Closer
	pieces  *bufio.Scanner
	secrets secret.Set
	tally   *tally
	rest    []byte
}

func (a *answer) Read(p []byte) (int, error) {
	if len(a.rest) == 0 {
		if !a.pieces.Scan() {
			return 0, cmp.Or(a.pieces.Err(), io.EOF)
		}
		if a.rest = []byte(a.secrets.Conceal(a.pieces.Text())); a.tally != nil {
			a.tally.take(a.pieces.Bytes())
		}
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}

// splitLines keeps the ends of lines, as bufio.ScanLines does not.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	if end == 0 && atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
