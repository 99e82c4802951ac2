package mixture

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"diffuse/internal/denoise"
	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

const groupSize = 16

// group is a few components of one class that lie close together. One bound can rule them all out for a point.
type group struct {
	from, to int
	class    int
	box      plane.Box // of the means and the boxes
	widest   float64   // the largest variance in any direction
}

// Exact holds a mixture in the order that makes its sums quick.
type Exact struct {
	components Mixture
	groups     []group
}

// NewExact prepares the exact answers of a mixture.
func NewExact(m Mixture) *Exact {
	e := &Exact{components: slices.Clone(m)}
	total := floats.Sum(m.Weights())
	for i := range e.components {
		e.components[i].Weight /= total
	}
	slices.SortStableFunc(e.components, func(a, b Component) int { return cmp.Compare(a.Class, b.Class) })
	for from, to := 0, 1; from < len(m); to++ {
		if to == len(m) || e.components[to].Class != e.components[from].Class {
			e.split(from, to)
			from = to
		}
	}
	return e
}

// split halves the components along their longer side until they fit in groups.
func (e *Exact) split(from, to int) {
	part := e.components[from:to]
	g := group{from: from, to: to, class: part[0].Class, box: plane.Around(part[0].Mean, plane.Point{})}
	for _, c := range part {
		g.box = g.box.Union(plane.Around(c.Mean, c.Half))
		g.widest = max(g.widest, max(c.Cov.XX, c.Cov.YY)+math.Abs(c.Cov.XY))
	}
	if len(part) <= groupSize {
		e.groups = append(e.groups, g)
		return
	}
	axis := g.box.LongerSide()
	slices.SortStableFunc(part, func(a, b Component) int { return cmp.Compare(a.Mean.Dot(axis), b.Mean.Dot(axis)) })
	middle := from + (len(part)/2+groupSize-1)/groupSize*groupSize
	e.split(from, middle)
	e.split(middle, to)
}

// Denoiser returns the best possible denoiser, for one worker.
func (e *Exact) Denoiser() denoise.Denoiser {
	n := e.newNoised()
	return denoise.Func(func(dst, x []plane.Point, class []int, at schedule.Level) {
		n.setLevel(at)
		for i, p := range x {
			_, dst[i] = n.posterior(p, denoise.ClassOf(class, i))
		}
	})
}

// LogDensity writes log q(x) at a level to dst. At schedule.Clean the mixture must have a density.
func (e *Exact) LogDensity(dst []float64, x []plane.Point, at schedule.Level) {
	n := e.newNoised()
	n.setLevel(at)
	for i, p := range x {
		dst[i], _ = n.posterior(p, denoise.NoClass)
	}
}

// gaussian is a component at a level: N(α·μ, C) with C = α²Σ + σ²I.
type gaussian struct {
	precision Cov     // C⁻¹
	logPeak   float64 // the log of its weighted density at its mean
}

// noised is the mixture at one level.
type noised struct {
	*Exact
	level     schedule.Level
	gaussians []gaussian
	peaks     []float64 // the highest logPeak of each group
	bounds    []float64 // on each group's terms, for the point at hand
}

func (e *Exact) newNoised() *noised {
	groups := len(e.groups)
	return &noised{Exact: e, gaussians: make([]gaussian, len(e.components)), peaks: make([]float64, groups), bounds: make([]float64, groups)}
}

func (n *noised) setLevel(l schedule.Level) {
	if l == n.level {
		return
	}
	n.level = l
	signal, noise := l.Alpha*l.Alpha, l.Sigma*l.Sigma
	for j, g := range n.groups {
		n.peaks[j] = math.Inf(-1)
		for k := g.from; k < g.to; k++ {
			own := &n.components[k]
			if k > 0 && own.Cov == n.components[k-1].Cov && own.Weight == n.components[k-1].Weight {
				n.gaussians[k] = n.gaussians[k-1]
			} else {
				c := own.Cov.times(signal).Plus(Round(l.Sigma))
				determinant := signal*signal*own.Cov.Determinant() + noise*(signal*(own.Cov.XX+own.Cov.YY)+noise)
				n.gaussians[k] = gaussian{Cov{c.YY, -c.XY, c.XX}.times(1 / determinant), math.Log(own.Weight / (2 * math.Pi * math.Sqrt(determinant)))}
			}
			n.peaks[j] = max(n.peaks[j], n.gaussians[k].logPeak)
		}
	}
}

// posterior returns log q(x, class) and E[x₀ | x, class].
func (n *noised) posterior(x plane.Point, class int) (logDensity float64, x0 plane.Point) {
	alpha, sigma, likeliest := n.level.Alpha, n.level.Sigma, 0
	for j := range n.groups {
		g := &n.groups[j]
		n.bounds[j] = math.Inf(-1)
		if class == denoise.NoClass || class == g.class {
			nearest := plane.Box{Min: g.box.Min.Times(alpha), Max: g.box.Max.Times(alpha)}.Clamp(x)
			n.bounds[j] = n.peaks[j] - x.Sub(nearest).Square()/(2*(alpha*alpha*g.widest+sigma*sigma))
		}
		if n.bounds[j] > n.bounds[likeliest] {
			likeliest = j
		}
	}
	sum := weightedMean{top: math.Inf(-1)}
	n.addGroup(&sum, x, likeliest)
	for j, bound := range n.bounds {
		// A sharp box has no finite peak to bound it by, which makes its bound NaN or +Inf.
		if j != likeliest && !(bound <= sum.top-negligible) {
			n.addGroup(&sum, x, j)
		}
	}
	return sum.top + math.Log(sum.mass), sum.moment.Times(1 / sum.mass)
}

func (n *noised) addGroup(sum *weightedMean, x plane.Point, j int) {
	alpha, sigma := n.level.Alpha, n.level.Sigma
	from, to := n.groups[j].from, n.groups[j].to
	var terms [groupSize]term
	for i := range to - from {
		c, g := &n.components[from+i], &n.gaussians[from+i]
		offset := plane.Mix(1, x, -alpha, c.Mean)
		if c.isBox() {
			logX, meanX := interval(offset.X, c.Half.X, c.Cov.XX, alpha, sigma)
			logY, meanY := interval(offset.Y, c.Half.Y, c.Cov.YY, alpha, sigma)
			terms[i] = term{math.Log(c.Weight) + logX + logY, c.Mean.Add(plane.XY(meanX, meanY))}
		} else {
			pull := g.precision.apply(offset)
			terms[i] = term{g.logPeak - offset.Dot(pull)/2, plane.Mix(1, c.Mean, alpha, c.Cov.apply(pull))}
		}
	}
	sum.add(terms[:to-from])
}
