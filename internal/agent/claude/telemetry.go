package claude

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"

	"etude/internal/agent/harness"
	"etude/internal/task"
)

// meterName stands for the receiver, because Claude Code sends nothing for
// loopback through the proxy.
const meterName = "meter.etude.invalid:80"

// startTelemetry receives Claude Code's OpenTelemetry log, and returns the
// variables that have it sent. The event stream has a cost only when a turn ends,
// too late for a budget; the log has one for each request, at the CLI's own prices.
func startTelemetry(ctx context.Context, session *harness.Session) ([]string, error) {
	// Other users of the machine cannot guess the path, so they cannot spend the budget.
	path := "/" + rand.Text()
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		for _, request := range requestsIn(http.MaxBytesReader(w, r.Body, 32<<20)) {
			session.Meter.Add(request)
		}
		_, _ = io.WriteString(w, "{}")
	})
	return []string{
		"CLAUDE_CODE_ENABLE_TELEMETRY=1", "OTEL_LOGS_EXPORTER=otlp", "OTEL_LOGS_EXPORT_INTERVAL=100",
		"OTEL_EXPORTER_OTLP_LOGS_PROTOCOL=http/json", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=http://" + meterName + path,
	}, session.Serve(ctx, meterName, mux)
}

// A value is an OTLP AnyValue. A number may come in any of its forms.
type value struct {
	Text   string      `json:"stringValue"`
	Int    json.Number `json:"intValue"`
	Double json.Number `json:"doubleValue"`
}

func (v value) number() float64 {
	var n float64
	_ = json.Unmarshal([]byte(v.Text+string(v.Int+v.Double)), &n)
	return n
}

type record struct {
	Body       value `json:"body"`
	Attributes []struct {
		Key   string `json:"key"`
		Value value  `json:"value"`
	} `json:"attributes"`
}

func (r record) usage() task.Usage {
	numbers := map[string]float64{}
	for _, attribute := range r.Attributes {
		numbers[attribute.Key] = attribute.Value.number()
	}
	return task.Usage{USD: numbers["cost_usd"], Tokens: task.Tokens{
		Input:      int64(numbers["input_tokens"]),
		CacheRead:  int64(numbers["cache_read_tokens"]),
		CacheWrite: int64(numbers["cache_creation_tokens"]),
		Output:     int64(numbers["output_tokens"]),
	}}
}

// requestsIn returns the requests in a batch. What it cannot read is made up
// for by the totals at the end of the turn.
func requestsIn(body io.Reader) []task.Usage {
	var batch struct {
		Resources []struct {
			Scopes []struct {
				Records []record `json:"logRecords"`
			} `json:"scopeLogs"`
		} `json:"resourceLogs"`
	}
	_ = json.NewDecoder(body).Decode(&batch)
	var requests []task.Usage
	for _, resource := range batch.Resources {
		for _, scope := range resource.Scopes {
			for _, r := range scope.Records {
				if r.Body.Text == "claude_code.api_request" {
					requests = append(requests, r.usage())
				}
			}
		}
	}
	return requests
}
