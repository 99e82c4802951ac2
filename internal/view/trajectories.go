package view

import (
	"cmp"
	"fmt"

	"diffuse/internal/check"
	"diffuse/internal/figure"
	"diffuse/internal/plane"
	"diffuse/internal/run"
	"diffuse/internal/sample"
)

// trajectories sets the smooth paths of η = 0 beside those of a sampler that adds noise, which wander too much to show many.
func trajectories(r Request) (*figure.Figure, error) {
	models := []*run.Model{r.Models[0]}
	if use := models[0].Use; use.Noise() > 0 && use.Eta == nil {
		use.Eta = new(0.0)
		smooth, err := models[0].Model(use)
		if err != nil {
			return nil, err
		}
		models = append(models, smooth)
	}
	f := &figure.Figure{Legend: []figure.Entry{
		dataEntry,
		{Name: "noise at t = T", Color: figure.Ink, Stroke: figure.Dot},
		{Name: "path", Color: figure.Blue},
		{Name: "sample at t = 0", Color: figure.Vermilion, Stroke: figure.Dot},
	}}
	for _, m := range models {
		panel, err := r.paths(m)
		if err != nil {
			return nil, err
		}
		f.Panels = append(f.Panels, panel)
	}
	return f, nil
}

func (r Request) paths(m *run.Model) (figure.Panel, error) {
	count := 120
	if m.Use.Noise() > 0 {
		count = 4
	}
	if count = cmp.Or(r.Points, count); count*len(m.Sampler.Levels()) > 2_000_000 {
		return figure.Panel{}, check.Usagef("paths are limited to 2 million points in all; lower -n or --steps")
	}
	paths, ends, _, err := m.Paths(sample.Batch{Count: count}, r.Workers)
	backdrop, _ := Backdrop(m.Data, 5000)
	view, starts := &figure.Plane{Frame: noiseFrame(m), Clouds: []figure.Cloud{grey(backdrop)}}, make([]plane.Point, count)
	for i, path := range paths {
		view.Paths, starts[i] = append(view.Paths, figure.Path{Points: path, Color: figure.Blue}), path[0]
	}
	view.Marks = []figure.Cloud{{Points: starts, Color: figure.Ink}, {Points: ends, Color: figure.Vermilion}}
	return figure.Panel{Title: fmt.Sprintf("%d paths (%s)", count, m.Describe()) + Outside(starts, view.Frame), Plane: view}, err
}
