package task

// Tokens counts a model's tokens. The four kinds do not overlap.
type Tokens struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Output     int64 `json:"output"`
}

// Total is what a token budget counts.
func (t Tokens) Total() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

// Usage is what a run, or a part of one, has spent.
type Usage struct {
	Seconds  float64 `json:"seconds"`
	Attempts int     `json:"attempts"`
	// Episodes counts practice. The judge's episodes are free.
	Episodes int     `json:"episodes"`
	Tokens   Tokens  `json:"tokens"`
	USD      float64 `json:"usd"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Seconds:  u.Seconds + v.Seconds,
		Attempts: u.Attempts + v.Attempts,
		Episodes: u.Episodes + v.Episodes,
		Tokens: Tokens{
			Input:      u.Tokens.Input + v.Tokens.Input,
			CacheRead:  u.Tokens.CacheRead + v.Tokens.CacheRead,
			CacheWrite: u.Tokens.CacheWrite + v.Tokens.CacheWrite,
			Output:     u.Tokens.Output + v.Tokens.Output,
		},
		USD: u.USD + v.USD,
	}
}
