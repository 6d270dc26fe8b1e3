package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"etude/internal/race"
	"etude/internal/task"
)

const orders = 200

// A cost is what racing gave up and spent. A point is a hundredth of the score
// on every dev case, and a loss is counted from the pool's best.
type cost struct {
	Lost  float64 `json:"points_lost"`
	Worst float64 `json:"most_points_lost"`
	// LostByLot is for a candidate picked at random, and shows how much was at stake.
	LostByLot float64 `json:"points_lost_by_lot"`
	Share     float64 `json:"episode_share"`
}

type poolCost struct {
	Name   string    `json:"name"`
	Cases  int       `json:"cases"`
	Points []float64 `json:"points"`
	cost
}

type report struct {
	Orders int `json:"orders"`
	cost
	Pools []poolCost `json:"pools"`
}

func measure(ctx context.Context, pools []pool) (report, error) {
	r, count := report{Orders: orders}, float64(len(pools))
	for _, p := range pools {
		c, err := p.measure(ctx)
		if err != nil {
			return r, err
		}
		r.Pools = append(r.Pools, c)
		r.cost = cost{Lost: r.Lost + c.Lost/count, Worst: max(r.Worst, c.Worst), LostByLot: r.LostByLot + c.LostByLot/count, Share: r.Share + c.Share/count}
	}
	return r, nil
}

func (p pool) measure(ctx context.Context) (poolCost, error) {
	result := poolCost{Name: p.name, Cases: len(p.Candidates[0].Episodes)}
	for _, c := range p.Candidates {
		result.Points = append(result.Points, c.points())
	}
	best := slices.Max(result.Points)
	var played atomic.Int64
	var losses []float64
	for seed := range uint64(orders) {
		cases := p.Candidates[0].cases()
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		standings, err := race.Run(ctx, nil, len(p.Candidates), cases, func(_ context.Context, entrant, _ int, cases []task.Case) ([]task.Episode, error) {
			played.Add(int64(len(cases)))
			return p.Candidates[entrant].replay(cases), nil
		})
		if err != nil {
			return result, err
		}
		losses = append(losses, best-result.Points[standings[0].Entrant])
	}
	result.cost = cost{
		Lost: stat.Mean(losses, nil), Worst: slices.Max(losses), LostByLot: best - stat.Mean(result.Points, nil),
		Share: float64(played.Load()) / float64(orders*len(p.Candidates)*result.Cases),
	}
	return result, nil
}
