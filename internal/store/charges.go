package store

import (
	"context"

	"etude/internal/task"
)

// Charge adds to what a step has spent.
func (s *Store) Charge(step string, u task.Usage) error {
	return s.exec(`INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		seconds = seconds + excluded.seconds, attempts = attempts + excluded.attempts, episodes = episodes + excluded.episodes,
		input = input + excluded.input, cache_read = cache_read + excluded.cache_read,
		cache_write = cache_write + excluded.cache_write, output = output + excluded.output, usd = usd + excluded.usd`,
		step, u.Seconds, u.Attempts, u.Episodes, u.Tokens.Input, u.Tokens.CacheRead, u.Tokens.CacheWrite, u.Tokens.Output, u.USD)
}

// Usage is all that the run has spent.
func (s *Store) Usage(ctx context.Context) (task.Usage, error) { return s.Charged(ctx, "") }

// Charged is what one step has spent, or for "" all of them.
func (s *Store) Charged(ctx context.Context, step string) (u task.Usage, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT total(seconds), ifnull(sum(attempts), 0), ifnull(sum(episodes), 0),
		ifnull(sum(input), 0), ifnull(sum(cache_read), 0), ifnull(sum(cache_write), 0), ifnull(sum(output), 0), total(usd)
		FROM charges WHERE ? IN (step, '')`, step).
		Scan(&u.Seconds, &u.Attempts, &u.Episodes, &u.Tokens.Input, &u.Tokens.CacheRead, &u.Tokens.CacheWrite, &u.Tokens.Output, &u.USD)
	return u, s.explain(err)
}
