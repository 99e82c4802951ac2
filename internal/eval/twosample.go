package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"diffuse/internal/plane"
)

// Each measure here takes two sets of the same size.

// c2st is the accuracy of a leave-one-out vote of the 31 nearest neighbours on which set a point is from
// (Lopez-Paz and Oquab 2017).
func c2st(a, b []plane.Point) float64 {
	t, right := newTree(slices.Concat(a, b)), 0
	voters := make([]neighbour, 31)
	for _, s := range t {
		t.nearest(s, voters)
		agree := 0
		for _, voter := range voters {
			if (voter.id < len(a)) == (s.id < len(a)) {
				agree++
			}
		}
		if 2*agree > len(voters) {
			right++
		}
	}
	return float64(right) / float64(len(t))
}

// coverage is the share of points that lie as near to one of the reference as its third neighbour does.
// Of samples by real points it is the precision, and the reverse is the recall (Kynkäänniemi et al. 2019).
func coverage(points, reference []plane.Point) float64 {
	t, covered := newTree(reference), 0
	t.growBalls(3)
	for _, p := range points {
		if t.covers(p) {
			covered++
		}
	}
	return float64(covered) / float64(len(points))
}

// slicedW2 is the root mean square, over evenly spaced directions, of the 2-Wasserstein distance between the projections.
func slicedW2(a, b []plane.Point) float64 {
	const directions = 64
	project := func(dst []float64, points []plane.Point, direction plane.Point) {
		for i, p := range points {
			dst[i] = p.Sub(a[0]).Dot(direction)
		}
		slices.Sort(dst)
	}
	onA, onB, total := make([]float64, len(a)), make([]float64, len(b)), 0.0
	for k := range directions {
		direction := plane.Polar(1, math.Pi*float64(k)/directions)
		project(onA, a, direction)
		project(onB, b, direction)
		total = math.Hypot(total, floats.Distance(onA, onB, 2))
	}
	return total / math.Sqrt(directions*float64(len(a)))
}
