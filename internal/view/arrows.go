package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"diffuse/internal/figure"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/run"
	"diffuse/internal/schedule"
)

// arrowLevels picks four noisy levels, without the ends, where arrows say little.
func (r Request) arrowLevels(faintest float64) ([]schedule.Level, error) {
	all := r.Models[0].Schedule.Levels[1:]
	places, err := r.moments(all, 7, faintest)
	if r.Times == nil && len(places) == 7 {
		places = places[2:6]
	}
	var levels []schedule.Level
	for _, place := range places {
		levels = append(levels, all[place])
	}
	return levels, err
}

// twoDigits rounds a scale, so that the one stated is the one used.
func twoDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	return x
}

func predictions(r Request) (*figure.Figure, error) {
	const shrink = 0.5 // of ε and v, in the data's std
	m := r.Models[0]
	levels, err := r.arrowLevels(0.45)
	if err != nil {
		return nil, err
	}
	frame, std := noiseFrame(m), m.Data.Moments.Std
	backdrop, _ := Backdrop(m.Data, 2000)
	clean, _ := m.Real.Draws(cmp.Or(r.Points, 70), random.New(m.Use.Seed, random.Figure))
	var moments [][]figure.Panel
	for _, level := range levels {
		x := noised(m, clean, level)
		predicted, err := m.Predict(x, level.T, r.Workers)
		if err != nil {
			return nil, err
		}
		var column []figure.Panel
		for row, name := range []string{levelTitle(level) + "\npredicted x₀", "predicted ε", "predicted v"} {
			panel := scatterPanel(name, frame, grey(backdrop))
			for i, p := range predicted {
				by := p.X0.Sub(x[i])
				if row > 0 {
					by = plane.Units{Std: std.Times(shrink)}.ToData([]plane.Point{p.Eps, p.V}[row-1])
				}
				panel.Plane.Arrows = append(panel.Plane.Arrows, figure.Arrow{From: x[i], By: by, Color: figure.Color(row)})
			}
			column = append(column, panel)
		}
		moments = append(moments, column)
	}
	return r.film(figure.Figure{
		Legend: []figure.Entry{dataEntry},
		Caption: []string{fmt.Sprintf("Each arrow starts at a noisy point. In the first row it ends at the prediction. "+
			"In the others, one unit is %g of the data's std.", shrink)},
	}, moments)[0], nil
}

func field(r Request) (*figure.Figure, error) {
	const cols = 19
	m := r.Models[0]
	levels, err := r.arrowLevels(2)
	if err != nil {
		return nil, err
	}
	models, f := []*run.Model{m}, figure.Figure{Legend: []figure.Entry{{Name: "the data at step t", Color: figure.Grey, Stroke: figure.Dot}}}
	if _, noTruth := m.Truth(); noTruth != nil {
		f.Caption = []string{"No exact score: " + noTruth.Error() + "."}
	} else if use := m.Use; !use.Exact {
		use.Exact = true
		exact, err := m.Model(use)
		if err != nil {
			return nil, err
		}
		models = append(models, exact)
	}
	frame := Frame(m.Data)
	grid, _ := frame.Grid(cols)
	cell := frame.Box.Size().X / cols
	backdrop, _ := m.Real.Draws(2500, random.New(0, random.Figure))
	var moments [][]figure.Panel
	for _, level := range levels {
		column, scale := make([]figure.Panel, len(models)), 0.0
		// The exact score comes first, to set the scale of both.
		for row, model := range slices.Backward(models) {
			predicted, err := model.Predict(grid, level.T, r.Workers)
			if err != nil {
				return nil, err
			}
			// A gradient is drawn in the page's own metric, so that it crosses contours at right angles.
			lengths := make([]float64, len(grid))
			for i, p := range predicted {
				lengths[i] = math.Hypot(p.Score.X, p.Score.Y*frame.Stretch)
			}
			scale = cmp.Or(scale, twoDigits(cell/cmp.Or(slices.Sorted(slices.Values(lengths))[len(grid)*2/3], 1)))
			name, ink := "learned", figure.Blue
			if model.Use.Exact {
				name, ink = "exact", figure.Vermilion
			}
			if row == 0 {
				name = levelTitle(level) + "\n" + name
			}
			column[row] = scatterPanel(fmt.Sprintf("%s score × %g", name, scale), frame, grey(noised(m, backdrop, level)))
			for i, p := range predicted {
				by := plane.XY(p.Score.X, p.Score.Y*frame.Stretch*frame.Stretch).Times(min(scale, cell/lengths[i]))
				column[row].Plane.Arrows = append(column[row].Plane.Arrows, figure.Arrow{From: grid[i], By: by, Color: ink})
			}
		}
		moments = append(moments, column)
	}
	f.Caption = append(f.Caption, "An arrow longer than the grid's spacing is cut to it.")
	return r.film(f, moments)[0], nil
}
