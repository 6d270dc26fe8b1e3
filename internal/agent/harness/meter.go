package harness

import (
	"sync"

	"etude/internal/agent"
	"etude/internal/task"
)

// A Meter charges an attempt from two accounts of the same spending: requests
// as they happen, and the CLI's totals when a turn ends. Either can miss
// something, so it charges up to the higher, and nothing twice.
type Meter struct {
	charge func(task.Tokens, float64)
	prices *agent.Prices

	mu       sync.Mutex
	requests task.Usage
	charged  task.Usage
}

// Add counts one request.
func (m *Meter) Add(request task.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = m.requests.Plus(excess(request, task.Usage{}))
	m.reach(m.requests)
}

// Reconcile takes the totals of the whole conversation so far.
func (m *Meter) Reconcile(total task.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reach(total)
}

func (m *Meter) reach(total task.Usage) {
	due := excess(total, m.charged)
	if p, t := m.prices, due.Tokens; p != nil {
		due.USD = (float64(t.Input)*p.Input + float64(t.CacheRead)*p.CacheRead +
			float64(t.CacheWrite)*p.CacheWrite + float64(t.Output)*p.Output) / 1e6
	}
	// The two accounts round their sums differently.
	if due.Tokens.Total() > 0 || due.USD > 1e-9 {
		m.charged = m.charged.Plus(due)
		m.charge(due.Tokens, due.USD)
	}
}

func (m *Meter) tokens() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.charged.Tokens.Total()
}

// excess is never negative, so no report can give a budget anything back.
func excess(a, b task.Usage) task.Usage {
	return task.Usage{USD: max(0, a.USD-b.USD), Tokens: task.Tokens{
		Input:      max(0, a.Tokens.Input-b.Tokens.Input),
		CacheRead:  max(0, a.Tokens.CacheRead-b.Tokens.CacheRead),
		CacheWrite: max(0, a.Tokens.CacheWrite-b.Tokens.CacheWrite),
		Output:     max(0, a.Tokens.Output-b.Tokens.Output),
	}}
}
