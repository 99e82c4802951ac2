package data

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"diffuse/internal/check"
	"diffuse/internal/mixture"
	"diffuse/internal/plane"
	"diffuse/internal/random"
)

// source is a distribution in the data's units, before jitter.
type source interface {
	draw(*random.Stream) (p plane.Point, class int)
	extent() (plane.Units, plane.Box)
	only(class int) source
	size() int                   // the number of components; 0 where there is no exact answer
	components() mixture.Mixture // only for a size above 0
}

// formula is a mixture: a built-in dataset or data.mixture.
type formula struct {
	mixture mixture.Mixture
	choice  random.Discrete
}

func newFormula(m mixture.Mixture) *formula { return &formula{m, random.NewDiscrete(m.Weights())} }

func (f *formula) draw(s *random.Stream) (plane.Point, int) {
	c := &f.mixture[f.choice.Draw(s)]
	return c.Draw(s), c.Class
}

func (f *formula) extent() (plane.Units, plane.Box) { return f.mixture.Moments(), f.mixture.Bounds() }
func (f *formula) only(class int) source            { return newFormula(f.mixture.Only(class)) }
func (f *formula) size() int                        { return len(f.mixture) }
func (f *formula) components() mixture.Mixture      { return f.mixture }

func builtinSource(name string) (source, []string) {
	m := builtins[slices.Index(Builtins.Names(), name)].build()
	var classes []string
	if last := m[len(m)-1].Class; last > 0 {
		for class := range last + 1 {
			classes = append(classes, strconv.Itoa(class))
		}
	}
	return newFormula(m), classes
}

func mixtureSource(entries []Gaussian) (source, []string, error) {
	labels := map[string]bool{}
	for _, g := range entries {
		if g.Label != "" {
			labels[g.Label] = true
		}
	}
	classes := slices.SortedFunc(maps.Keys(labels), compareClasses)
	if len(classes) > MaxClasses {
		return nil, nil, check.That(false, "data.mixture", "%d classes are more than the limit of 1,000", len(classes))
	}
	m := make(mixture.Mixture, len(entries))
	for i, g := range entries {
		m[i] = g.component()
		m[i].Class = max(0, slices.Index(classes, g.Label))
	}
	return newFormula(m), classes, nil
}

// rows is the points of a table, each as likely as the next.
type rows struct {
	points []plane.Point
	labels []int16
}

func (r *rows) label(i int) int {
	if r.labels == nil {
		return 0
	}
	return int(r.labels[i])
}

func (r *rows) part(from, to int) (points []plane.Point, class []int) {
	class = make([]int, to-from)
	for i := range class {
		class[i] = r.label(from + i)
	}
	return r.points[from:to], class
}

func (r *rows) draw(s *random.Stream) (plane.Point, int) {
	i := s.IntN(len(r.points))
	return r.points[i], r.label(i)
}

func (r *rows) extent() (plane.Units, plane.Box) {
	return plane.Moments(r.points, nil), plane.Bound(r.points)
}
func (r *rows) size() int { return len(r.points) }
func (r *rows) only(class int) source {
	return r.filter(func(i int) bool { return r.label(i) == class })
}

func (r *rows) filter(keep func(i int) bool) *rows {
	kept := &rows{}
	for i, p := range r.points {
		if keep(i) {
			if kept.points = append(kept.points, p); r.labels != nil {
				kept.labels = append(kept.labels, r.labels[i])
			}
		}
	}
	return kept
}

func (r *rows) components() mixture.Mixture {
	m := make(mixture.Mixture, len(r.points))
	for i, p := range r.points {
		m[i] = mixture.Component{Weight: 1, Mean: p, Class: r.label(i)}
	}
	return m
}

// split holds out a share of the rows. It ranks them by a seeded function of the point itself,
// so that every copy of a repeated row falls on the same side.
func (r *rows) split(share float64, seed int) (training, held *rows, err error) {
	stream, ranks := random.New(seed, random.Holdout), make([]uint64, len(r.points))
	for i, p := range r.points {
		ranks[i] = stream.At(int(math.Float64bits(p.X+0)), int(math.Float64bits(p.Y+0))).Uint64()
	}
	count := max(1, int(math.Round(share*float64(len(ranks)))))
	last := slices.Sorted(slices.Values(ranks))[count-1]
	training, held = r.filter(func(i int) bool { return ranks[i] > last }), r.filter(func(i int) bool { return ranks[i] <= last })
	trained := map[int]bool{}
	for i := range training.points {
		trained[training.label(i)] = true
	}
	for i := range held.points {
		err = cmp.Or(err, check.That(trained[held.label(i)], "data.holdout", "%v leaves the table, or one of its classes, no row to train on; lower it", share))
	}
	return training, held, err
}

func (p *pixels) draw(s *random.Stream) (plane.Point, int) {
	cell := mixture.Component{Mean: p.centres[p.choice.Draw(s)], Half: p.half}
	return cell.Draw(s), 0
}

func (p *pixels) extent() (plane.Units, plane.Box) {
	return plane.Moments(p.centres, p.masses).Widen(p.half.Times(1 / math.Sqrt(3))), plane.Bound(p.centres).Widen(p.half)
}

func (p *pixels) only(int) source             { return p }
func (p *pixels) size() int                   { return 0 }
func (p *pixels) components() mixture.Mixture { return nil }
