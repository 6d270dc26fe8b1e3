package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A cma is Hansen's CMA-ES over the unit cube. gonum has one, but it draws its
// samples without the step size that it adapts, and hides the mean, which under
// noise is a better answer than any sample.
type cma struct {
	random  *rand.Rand
	mean    []float64
	sigma   float64
	shape   *mat.SymDense // the covariance, less sigma
	weights []float64
	// The recent course of the mean: as it was, and as if shape were round.
	path, roundPath []float64

	factor mat.TriDense // of shape, for the present generation
	draws  [][]float64  // from the standard normal, likewise
}

func newCMA(start []float64, random *rand.Rand) *cma {
	n := len(start)
	c := &cma{
		random: random, mean: slices.Clone(start), sigma: 0.3, shape: mat.NewSymDense(n, nil),
		path: make([]float64, n), roundPath: make([]float64, n),
	}
	for i := range n {
		c.shape.SetSym(i, i, 1)
	}
	parents := (5 + int(3*math.Log(float64(n)))) / 2
	for rank := range max(parents, 3) {
		c.weights = append(c.weights, math.Log(float64(max(parents, 3))+0.5)-math.Log(float64(rank+1)))
	}
	floats.Scale(1/floats.Sum(c.weights), c.weights)
	return c
}

func (c *cma) population() int { return 2 * len(c.weights) }

// centre is the present best guess.
func (c *cma) centre() []float64 { return fold(c.mean) }

// ask draws a generation.
func (c *cma) ask() [][]float64 {
	var cholesky mat.Cholesky
	if cholesky.Factorize(c.shape) { // else it has collapsed, and the last factor serves
		cholesky.LTo(&c.factor)
	}
	points := make([][]float64, c.population())
	c.draws = make([][]float64, len(points))
	for i := range points {
		c.draws[i] = make([]float64, len(c.mean))
		for axis := range c.mean {
			c.draws[i][axis] = c.random.NormFloat64()
		}
		points[i] = fold(floats.AddScaledTo(make([]float64, len(c.mean)), c.mean, c.sigma, c.shaped(c.draws[i])))
	}
	return points
}

// tell learns from the generation's ranking: indexes into it, the best first.
func (c *cma) tell(ranking []int) {
	n := float64(len(c.mean))
	mass := 1 / floats.Dot(c.weights, c.weights)
	pathRate, roundRate := (4+mass/n)/(n+4+2*mass/n), (mass+2)/(n+mass+5)
	oneRate := 2 / ((n+1.3)*(n+1.3) + mass)
	manyRate := min(1-oneRate, 2*(mass-2+1/mass)/((n+2)*(n+2)+mass))
	damping := 1 + roundRate + 2*max(0, math.Sqrt((mass-1)/(n+1))-1)
	expectedLength := math.Sqrt(n) * (1 - 1/(4*n) + 1/(21*n*n))

	draw := make([]float64, len(c.mean))
	c.shape.ScaleSym(1-oneRate-manyRate, c.shape)
	for rank, weight := range c.weights {
		floats.AddScaled(draw, weight, c.draws[ranking[rank]])
		c.shape.SymRankOne(c.shape, manyRate*weight, vector(c.shaped(c.draws[ranking[rank]])))
	}
	step := c.shaped(draw)
	floats.AddScaled(c.mean, c.sigma, step)
	follow(c.path, step, pathRate, mass)
	follow(c.roundPath, draw, roundRate, mass)
	c.shape.SymRankOne(c.shape, oneRate, vector(c.path))
	// A step wider than the cube would only fold back over it.
	c.sigma = min(0.5, c.sigma*math.Exp(roundRate/damping*(floats.Norm(c.roundPath, 2)/expectedLength-1)))
}

func follow(path, step []float64, rate, mass float64) {
	floats.Scale(1-rate, path)
	floats.AddScaled(path, math.Sqrt(rate*(2-rate)*mass), step)
}

func (c *cma) shaped(draw []float64) []float64 {
	step := make([]float64, len(draw))
	vector(step).MulVec(&c.factor, vector(draw))
	return step
}

func vector(values []float64) *mat.VecDense { return mat.NewVecDense(len(values), values) }

// fold mirrors a point into the cube, so that the search sees no edge.
func fold(point []float64) []float64 {
	folded := make([]float64, len(point))
	for i, x := range point {
		folded[i] = math.Abs(math.Remainder(x, 2))
	}
	return folded
}
