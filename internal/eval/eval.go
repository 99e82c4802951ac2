// Package eval measures a model: its ELBO, its exact likelihood, and how its samples compare with real points.
// Each measure stands beside the best value that it could have.
package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"diffuse/internal/data"
	"diffuse/internal/denoise"
	"diffuse/internal/mixture"
	"diffuse/internal/parallel"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

const (
	// MaxPoints is the limit on N.
	MaxPoints = 1_000_000
	// The ODE costs some 450 network calls a point, so it takes two points in five, past the first odePoints.
	odePoints = 4000
	// c2stPoints keeps the score comparable: a classifier with more points finds smaller faults.
	c2stPoints = 10_000
	// fewest is the least points a side for which 31 neighbours are still local.
	fewest = 50
)

// Job is a model to score. Each error says why a part does not apply, and is nil if it does.
type Job struct {
	Data     *data.Dataset
	File     []plane.Point // real points that take the place of the dataset's
	Schedule *schedule.Schedule
	Denoiser denoise.Maker
	Truth    mixture.Mixture // the data in model space

	NoTruth, NoBound, NoODE error
	N, Seed, Workers        int
}

// realPoints returns up to 2N real points in random order: N to score on, and the rest for the floors.
func (j Job) realPoints() (kind string, points []plane.Point) {
	stream := random.New(j.Seed, random.Real)
	held, holdsOut := j.Data.Held(stream)
	switch {
	case j.File != nil:
		kind, points = "file", j.File
	case holdsOut:
		kind, points = "holdout", held
	case j.Data.IsTable() && j.Data.Jitter == 0:
		kind = "training"
		points, _ = j.Data.Rows()
	default:
		if kind = "fresh"; j.Data.IsTable() {
			kind = "training"
		}
		points, _ = j.Data.Draws(2*j.N, stream)
		return kind, points
	}
	return kind, shuffled(points, 2*j.N, stream)
}

// shuffled returns n of the points at most, each once. Files are often sorted, so their first rows would not do.
func shuffled(points []plane.Point, n int, stream *random.Stream) []plane.Point {
	points = slices.Clone(points)
	n = min(n, len(points))
	for i := range n {
		k := i + stream.IntN(len(points)-i)
		points[i], points[k] = points[k], points[i]
	}
	return points[:n]
}

// Likelihoods returns a report with the measures of the chain and the ODE, which no sampler changes.
func (j Job) Likelihoods() (Report, error) {
	kind, real := j.realPoints()
	if len(real) == 0 {
		return Report{}, errors.New("no row of this class is held out; raise data.holdout, or give --data")
	}
	x0 := plane.Map(real[:min(j.N, len(real))], j.Data.Units.ToModel)
	r := Report{Data: kind, Points: len(x0), ODEPoints: min(len(x0), max(odePoints, len(x0)*2/5))}
	if j.Data.IsTable() && kind != "training" {
		j.NoTruth = errors.New("a table's exact answer is known for its training rows only")
	}
	if seen := j.countSeen(); seen > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of the %d points of --data are training rows, so they are not held out", seen, len(j.File)))
	}
	j.bound(&r, x0)
	j.ode(&r, x0[:r.ODEPoints])
	return r, nil
}

func (j Job) countSeen() (seen int) {
	if j.File == nil || !j.Data.IsTable() {
		return 0
	}
	copies := map[plane.Point]int{}
	for _, p := range j.File {
		copies[p]++
	}
	rows, _ := j.Data.Rows()
	for _, p := range rows {
		seen += copies[p]
		delete(copies, p)
	}
	return seen
}

func (j Job) bound(r *Report, x0 []plane.Point) {
	if j.NoBound != nil {
		r.null(j.NoBound, NELBO, NELBOStderr, Prior, Diffusion, Reconstruction, NELBOExact)
		return
	}
	area := j.Data.Units.LogArea()
	b := ELBO(j.Denoiser, j.Schedule, x0, j.Seed, j.Workers)
	r.setMean(NELBO, b.Total(), area)
	r.set(Prior, stat.Mean(b.Prior, nil))
	r.set(Diffusion, stat.Mean(b.Diffusion, nil))
	r.set(Reconstruction, stat.Mean(b.Reconstruction, nil)+area)
	if j.NoTruth != nil {
		r.null(j.NoTruth, NELBOExact)
		return
	}
	r.set(NELBOExact, stat.Mean(ELBO(mixture.NewExact(j.Truth).Denoiser, j.Schedule, x0, j.Seed, j.Workers).Total(), nil)+area)
}

// NoDensity returns why the data's own density is not known, or nil.
func (j Job) NoDensity() error {
	if j.NoTruth == nil && !j.Truth.HasDensity() {
		return errors.New("single points have no density; data.jitter gives them one")
	}
	return j.NoTruth
}

func (j Job) ode(r *Report, x0 []plane.Point) {
	area, own := j.Data.Units.LogArea(), make([]float64, len(x0))
	noDensity := j.NoDensity()
	if noDensity != nil {
		r.null(noDensity, Entropy)
	} else {
		mixture.NewExact(j.Truth).LogDensity(own, x0, schedule.Clean)
		r.set(Entropy, area-stat.Mean(own, nil))
	}
	if j.NoODE != nil {
		r.null(j.NoODE, NLLMean, NLLStderr, KL, KLStderr)
		return
	}
	nll := NLL(j.Denoiser, j.Schedule, x0, j.Schedule.Levels[1], j.Workers)
	r.setMean(NLLMean, nll, area)
	if noDensity != nil {
		r.null(noDensity, KL, KLStderr)
		return
	}
	floats.Add(nll, own)
	r.setMean(KL, nll, 0)
}

// Compare adds the two-sample measures of samples, in the data's units, to a report.
//
// A floor needs a second set of real points. When rows are short, both sets are halves of them,
// and the samples are cut to match, since a measure and its floor compare only at one size.
// c2st alone keeps every row: its floor is 0.5 at any size.
func (j Job) Compare(r *Report, samples []plane.Point) {
	_, real := j.realPoints()
	samples = shuffled(samples, j.N, random.New(j.Seed, random.Shuffle))
	r.SamplePoints = len(samples)
	type task struct {
		key     Key
		measure func(a, b []plane.Point) float64
		a, b    []plane.Point
		unfair  error
	}
	half := min(len(real)/2, len(samples))
	tasks := []task{
		{SlicedW2, slicedW2, real[:half], samples[:half], nil},
		{SlicedW2Floor, slicedW2, real[:half], real[half : 2*half], nil},
	}

	distinct, repeats := withoutRepeats(real)
	moments := plane.Moments(real, nil)
	moments.Std = plane.XY(cmp.Or(moments.Std.X, j.Data.Moments.Std.X), cmp.Or(moments.Std.Y, j.Data.Moments.Std.Y))
	real, samples = plane.Map(distinct, moments.ToModel), plane.Map(samples, moments.ToModel)
	all, half := min(len(real), len(samples), c2stPoints), min(len(real)/2, len(samples))
	first, second, floorSize := real[:half], real[half:2*half], min(half, c2stPoints)
	tasks = append(tasks,
		task{C2ST, c2st, real[:all], samples[:all], repeats}, task{Precision, coverage, samples[:half], first, repeats},
		task{Recall, coverage, first, samples[:half], repeats}, task{C2STFloor, c2st, first[:floorSize], second[:floorSize], repeats},
		task{PrecisionFloor, coverage, second, first, repeats}, task{RecallFloor, coverage, first, second, repeats})
	parallel.Each(j.Workers, len(tasks), func(i int) {
		switch t := tasks[i]; {
		case t.unfair != nil:
			r.null(t.unfair, t.key)
		case len(t.a) < fewest:
			r.null(fmt.Errorf("%d points a side are too few; it takes %d", len(t.a), fewest), t.key)
		default:
			r.set(t.key, t.measure(t.a, t.b))
		}
	})
}

// withoutRepeats drops the copies of a point, which would be their own neighbours.
// If they are many, that would change the distribution, and it says so.
func withoutRepeats(points []plane.Point) (distinct []plane.Point, unfair error) {
	seen := make(map[plane.Point]bool, len(points))
	for _, p := range points {
		if !seen[p] {
			distinct, seen[p] = append(distinct, p), true
		}
	}
	if repeats := len(points) - len(distinct); 20*repeats > len(points) {
		unfair = fmt.Errorf("%d of %d real points repeat another, and would be their own neighbours; data.jitter parts them", repeats, len(points))
	}
	return distinct, unfair
}
