package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"diffuse/internal/check"
	"diffuse/internal/figure"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/run"
	"diffuse/internal/sample"
	"diffuse/internal/schedule"
)

const (
	stripPanels     = 6
	animationFrames = 40
)

// count is the number of moments to show.
func (r Request) count() int {
	if r.Animated {
		return cmp.Or(r.Frames, animationFrames)
	}
	return stripPanels
}

// nearest returns the place of the value that is nearest to the target.
func nearest(values []float64, target float64) (best int) {
	for i, v := range values {
		if math.Abs(v-target) < math.Abs(values[best]-target) {
			best = i
		}
	}
	return best
}

// spread picks up to count places, evenly spread from the first value to the last, each once and in order.
func spread(values []float64, count int) (places []int) {
	count = min(count, len(values))
	for i, next := 0, 0; i < count; i++ {
		share := float64(i+1) / float64(count)
		if count > 1 {
			share = float64(i) / float64(count-1)
		}
		place := nearest(values, values[0]+share*(values[len(values)-1]-values[0]))
		place = min(max(place, next), len(values)-count+i)
		places, next = append(places, place), place+1
	}
	return places
}

// asked returns the places of the times that the user gave, each moved to the nearest on offer.
func (r Request) asked(times []float64, low, high int) (places []int, err error) {
	for _, t := range r.Times {
		places, err = append(places, nearest(times, float64(t))), cmp.Or(err, check.Within("--times", t, low, high))
	}
	slices.Sort(places)
	return slices.Compact(places), err
}

// moments picks the levels at which the picture changes, and returns their places. The eye follows log(σ/α)
// but for its ends: noise far below the data's spread is unseen, and so is a signal below faintest.
func (r Request) moments(levels []schedule.Level, count int, faintest float64) ([]int, error) {
	m := r.Models[0]
	size := math.Sqrt(m.Data.Moments.Std.Over(m.Data.Units.Std).Square() / 2)
	times, looks := make([]float64, len(levels)), make([]float64, len(levels))
	for i, l := range levels {
		times[i], looks[i] = float64(l.T), math.Log((l.Sigma+0.05*size)/(l.Alpha+faintest/max(size, 1)))
	}
	if r.Times != nil {
		return r.asked(times, int(slices.Min(times)), int(slices.Max(times)))
	}
	return spread(looks, count), nil
}

func levelTitle(l schedule.Level) string { return fmt.Sprintf("t = %d, σ = %.2g", l.T, l.Sigma) }

// noiseFrame holds both the data and the noise that it ends as.
func noiseFrame(m *run.Model) figure.Frame {
	noise := plane.Around(m.Data.Units.Mean, m.Data.Units.Std.Times(2.8))
	return figure.NewFrame(dataBox(m.Data).Union(noise), m.Data.Columns)
}

// film sets moments side by side, or makes a frame of each. A moment is a column of panels.
func (r Request) film(base figure.Figure, moments [][]figure.Panel) []*figure.Figure {
	if r.Animated {
		frames := make([]*figure.Figure, len(moments))
		for i, panels := range moments {
			frames[i] = new(base)
			frames[i].Panels = panels
		}
		return frames
	}
	if base.Columns = len(moments); len(moments[0]) == 1 {
		base.Columns = min(len(moments), stripPanels)
	}
	for row := range moments[0] {
		for _, panels := range moments {
			base.Panels = append(base.Panels, panels[row])
		}
	}
	return []*figure.Figure{&base}
}

// noteOutside counts for the worst of the panels, so that every frame of an animation has the same caption.
func noteOutside(f *figure.Figure, moments [][]figure.Panel) {
	most, of := 0, 0
	for _, panel := range slices.Concat(moments...) {
		points := panel.Plane.Clouds[len(panel.Plane.Clouds)-1].Points
		most, of = max(most, countOutside(points, panel.Plane.Box)), len(points)
	}
	if most > 0 {
		f.Caption = append(f.Caption, fmt.Sprintf("Up to %d of %d points lie outside a panel.", most, of))
	}
}

// noised returns data at a level, with the same noise at every level, so that each point moves smoothly.
func noised(m *run.Model, points []plane.Point, l schedule.Level) []plane.Point {
	stream, units := random.New(m.Use.Seed, random.Figure).At(1, 0), m.Data.Units
	return plane.Map(points, func(p plane.Point) plane.Point { return units.ToData(l.Noised(units.ToModel(p), stream.Normal())) })
}

func forward(r Request) ([]*figure.Figure, error) {
	m := r.Models[0]
	places, err := r.moments(m.Schedule.Levels, r.count(), 3)
	if err != nil {
		return nil, err
	}
	frame, base := noiseFrame(m), figure.Figure{}
	points, class := m.Real.Draws(cmp.Or(r.Points, 3000), random.New(m.Use.Seed, random.Figure))
	var moments [][]figure.Panel
	for _, t := range places {
		level := m.Schedule.Levels[t]
		moments = append(moments, []figure.Panel{scatterPanel(levelTitle(level), frame, colored(noised(m, points, level), class, m.Data.Classes))})
	}
	explain(&base, moments[0][0].Plane.Clouds[0], "", m.Data.Classes)
	noteOutside(&base, moments)
	return r.film(base, moments), nil
}

func reverse(r Request) ([]*figure.Figure, error) {
	m, n := r.Models[0], cmp.Or(r.Points, 3000)
	levels := m.Sampler.Levels()
	places, err := r.moments(levels, r.count(), 0.35)
	if err != nil {
		return nil, err
	}
	frame, moments := noiseFrame(m), make([][]figure.Panel, len(places))
	for i, place := range places {
		moments[i] = []figure.Panel{
			scatterPanel(levelTitle(levels[place]), frame, figure.Cloud{Points: make([]plane.Point, n), Color: figure.Blue}),
			scatterPanel("predicted x₀", frame, figure.Cloud{Points: make([]plane.Point, n), Color: figure.Vermilion}),
		}
	}
	_, _, err = m.Draw(sample.Batch{Count: n, Watch: func(place, offset int, state sample.State) {
		if i, shown := slices.BinarySearch(places, place); shown {
			for row, points := range [][]plane.Point{state.X, state.X0} {
				copy(moments[i][row].Plane.Clouds[0].Points[offset:], plane.Map(points, m.Data.Units.ToData))
			}
		}
	}}, r.Workers)
	base := figure.Figure{Caption: []string{"Sampler: " + m.Describe() + "."}, Legend: []figure.Entry{
		{Name: "the samples at step t", Color: figure.Blue, Stroke: figure.Dot},
		{Name: "the clean points predicted from them", Color: figure.Vermilion, Stroke: figure.Dot},
	}}
	noteOutside(&base, moments)
	return r.film(base, moments), err
}

func training(r Request) ([]*figure.Figure, error) {
	m := r.Models[0]
	steps := m.Snapshots()
	switch {
	case m.Use.Exact:
		return nil, check.Usagef("--exact has no meaning for the training figure: the exact denoiser does not learn")
	case steps == nil:
		return nil, check.Usagef("%s has no snapshots; train with --set train.snapshots=30", m.Dir)
	}
	times, ranks := make([]float64, len(steps)), make([]float64, len(steps))
	for i, step := range steps {
		times[i], ranks[i] = float64(step), math.Log(float64(step+30))
	}
	places, err := r.asked(times, 0, m.Step)
	if err != nil {
		return nil, err
	}
	if places == nil {
		places = spread(ranks, r.count())
	}
	frame, base := Frame(m.Data), figure.Figure{Legend: []figure.Entry{dataEntry}, Caption: []string{"Sampler: " + m.Describe() + "."}}
	backdrop, _ := Backdrop(m.Data, 3000)
	var moments [][]figure.Panel
	for _, place := range places {
		snapshot, err := m.At(steps[place])
		if err != nil {
			return nil, err
		}
		earlier, err := snapshot.Model(m.Use)
		if err != nil {
			return nil, err
		}
		// Every moment is a whole sampling run, so a long film gets fewer points in each.
		cloud, err := r.drawn(earlier, min(2500, 40_000/len(places)))
		if err != nil {
			return nil, err
		}
		explain(&base, cloud, "samples", m.Data.Classes)
		moments = append(moments, []figure.Panel{scatterPanel(fmt.Sprint("step ", steps[place]), frame, grey(backdrop), cloud)})
	}
	noteOutside(&base, moments)
	return r.film(base, moments), nil
}
