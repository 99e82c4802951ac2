package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"diffuse/internal/check"
	"diffuse/internal/eval"
	"diffuse/internal/figure"
	"diffuse/internal/mixture"
	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

func density(r Request) (*figure.Figure, error) {
	m := r.Models[0]
	if err := m.NoODE(); err != nil {
		return nil, check.Usagef("%s has no density: %w", m.Dir, err)
	}
	frame, units, job := Frame(m.Data), m.Data.Units, m.Evaluation(1, r.Workers)
	cols := cmp.Or(r.Cells, int(132/math.Sqrt(frame.Aspect())))
	centres, rows := frame.Grid(cols)
	y := plane.Map(centres, units.ToModel)

	// A grid would hit or miss peaks that are narrower than its cells. Then both densities are taken at a level
	// of noise as wide as a cell, where the model's is just as exact.
	f, first, blurred := &figure.Figure{}, m.Schedule.Levels[1], schedule.Clean
	cell := frame.Box.Size().Over(units.Std).Over(plane.XY(float64(cols), float64(rows))).Largest()
	finest := m.Data.Jitter / units.Std.Largest()
	if !m.Data.IsTable() {
		finest = job.Truth.Finest()
	}
	if blur := 0.6 * cell; finest < blur && first.Ratio() < blur && blur < m.Schedule.Levels[m.Schedule.T()].Ratio() {
		first = schedule.FromRatio(blur)
		blurred = first
		f.Caption = []string{fmt.Sprintf("The data has detail finer than the grid, so noise of std (%.2g, %.2g) is added; --cells makes the grid finer.",
			blur*units.Std.X, blur*units.Std.Y)}
	}
	add := func(title, name string, logs []float64, sign, offset float64) {
		for i := range logs {
			logs[i] = math.Exp(sign*logs[i] + offset - units.LogArea())
		}
		f.Panels = append(f.Panels, figure.Panel{Title: title, Plane: &figure.Plane{Frame: frame, Heat: &figure.Heat{Name: name, Cols: cols, Rows: rows, Values: logs}}})
	}
	title := "the model's density"
	if m.Use.Exact {
		title = "the exact denoiser's density"
	}
	add(title, "density", eval.NLL(m.Denoiser, m.Schedule, y, first, r.Workers), -1, 0)
	if err := job.NoDensity(); err != nil {
		f.Caption = append(f.Caption, "No true density: "+err.Error()+".")
	} else {
		logs := make([]float64, len(y))
		mixture.NewExact(job.Truth).LogDensity(logs, plane.Map(y, func(p plane.Point) plane.Point { return p.Times(blurred.Alpha) }), blurred)
		add("the true density", "true_density", logs, 1, 2*math.Log(blurred.Alpha))
	}

	// A spike of the model's should not darken all the rest.
	top := 0.0
	for _, panel := range f.Panels {
		sorted := slices.Sorted(slices.Values(panel.Plane.Heat.Values))
		top = max(top, sorted[len(sorted)-1-len(sorted)/1000])
	}
	if !(top > 1e-300 && top < 1e300) {
		return nil, check.Usagef("the density of %s is out of float64's range on the data; the model or the data's scale is extreme", m.Dir)
	}
	f.Scale = &figure.Scale{Name: "density", Max: top}
	return f, nil
}
