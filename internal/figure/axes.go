package figure

import (
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"diffuse/internal/plane"
)

var frameLine = draw.LineStyle{Color: hex(0x777777), Width: 0.6}

// overhang returns the rectangle in which a plot has exactly the given data area.
func overhang(axes *plot.Plot, area vg.Rectangle) vg.Rectangle {
	outer := vg.Rectangle{Min: area.Min.Sub(vg.Point{X: 40, Y: 30}), Max: area.Max}
	for range 4 { // the room for the outermost labels depends a little on the size
		got := axes.DataCanvas(draw.Canvas{Rectangle: outer})
		outer = vg.Rectangle{Min: outer.Min.Add(area.Min.Sub(got.Min)), Max: outer.Max.Add(area.Max.Sub(got.Max))}
	}
	return outer
}

// axes returns the gonum plot of panel i.
func (p *page) axes(i int, area vg.Point) *plot.Plot {
	axes, panel := plot.New(), p.Panels[i]
	axes.BackgroundColor = nil
	var box plane.Box
	var names [2]string
	var log [2]bool
	shown := false
	if panel.Plane != nil {
		box, names, shown = panel.Plane.Box, panel.Plane.Names, true
		axes.Add(planePlotter{panel.Plane, p, p.Scale})
	} else if chart := panel.Chart; chart != nil {
		box, shown = chart.limits()
		names, log = [2]string{chart.X, chart.Y}, [2]bool{chart.LogX, chart.LogY}
		axes.Add(chart)
	}
	axes.X.Min, axes.X.Max, axes.Y.Min, axes.Y.Max = box.Min.X, box.Max.X, box.Min.Y, box.Max.Y
	for k, axis := range []*plot.Axis{&axes.X, &axes.Y} {
		length := []vg.Length{area.X, area.Y}[k]
		most := max(4, int(length/[]vg.Length{36, 28}[k]))
		ticks, suffix := plot.ConstantTicks{}, ""
		switch {
		case !shown:
		case k == 0 && panel.Chart != nil && panel.Chart.Categories != nil:
			for at, name := range panel.Chart.Categories {
				ticks = append(ticks, plot.Tick{Value: float64(at), Label: shorten(p.legible(name), tickStyle, length/vg.Length(len(panel.Chart.Categories)))})
			}
		case log[k]:
			ticks = logTicks(axis.Min, axis.Max, most)
		default:
			ticks, suffix = linearTicks(axis.Min, axis.Max, most)
			for k == 0 && most > 2 && crowded(ticks, length) {
				most--
				ticks, suffix = linearTicks(axis.Min, axis.Max, most)
			}
			if len(ticks) < 2 { // which would give no scale
				ticks, suffix = linearTicks(axis.Min, axis.Max, 5)
			}
		}
		axis.Label.Text = shorten(strings.ReplaceAll(p.legible(names[k]), "\n", " "), labelStyle, length-labelStyle.Width(suffix)) + suffix
		if k == 0 && !p.labelsX(i) || k == 1 && !p.labelsY(i) {
			axis.Label.Text, ticks = "", nil
		}
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = labelStyle.Font, Ink, 3
		axis.Tick.Label.Font, axis.Tick.Label.Color = tickStyle.Font, tickStyle.Color
		axis.Tick.Marker, axis.Tick.Length, axis.Tick.LineStyle, axis.LineStyle, axis.Padding = ticks, 3.5, frameLine, frameLine, 0
	}
	return axes
}

func crowded(ticks plot.ConstantTicks, length vg.Length) bool {
	return slices.ContainsFunc(ticks, func(t plot.Tick) bool { return (tickStyle.Width(t.Label)+8)*vg.Length(len(ticks)) > length })
}
