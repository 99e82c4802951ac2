package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"diffuse/internal/plane"
)

// onAxes is where a value lies on the chart. A log axis holds logs, which spares it gonum's panics at 0.
func (c *Chart) onAxes(x, y float64) plane.Point {
	if c.LogX {
		x = math.Log10(x)
	}
	if c.LogY && y < c.Floor {
		y = math.NaN()
	} else if c.LogY {
		y = math.Log10(y)
	}
	return plane.XY(x, y)
}

// bar returns the ends of point i's error bar, which are the point itself if it has none.
func (c *Chart) bar(curve Curve, i int) (low, high plane.Point) {
	at := c.onAxes(curve.X[i], curve.Y[i])
	if curve.Error == nil || !(curve.Error[i] > 0) {
		return at, at
	}
	if low = c.onAxes(curve.X[i], curve.Y[i]-curve.Error[i]); !low.Finite() {
		low = at
	}
	return low, c.onAxes(curve.X[i], curve.Y[i]+curve.Error[i])
}

// limits returns the range of the axes, and whether anything can be shown.
func (c *Chart) limits() (box plane.Box, shown bool) {
	var ends []plane.Point
	for _, curve := range c.Curves {
		for i := range curve.X {
			if low, high := c.bar(curve, i); high.Largest() < 1e300 {
				ends = append(ends, low, high)
			}
		}
	}
	if ends == nil {
		return plane.Box{Max: plane.XY(1, 1)}, false
	}
	box = plane.Bound(ends)
	margin := func(low, high, share float64) float64 {
		if high-low <= 1e-9*math.Abs(high) {
			return max(1, 0.1*math.Abs(high))
		}
		return share * (high - low)
	}
	if c.Categories != nil {
		box.Min.X, box.Max.X = -0.4, float64(len(c.Categories))-0.6
	}
	return box.Widen(plane.XY(margin(box.Min.X, box.Max.X, 0.03), margin(box.Min.Y, box.Max.Y, 0.06))), true
}

func (s Stroke) line(ink color.NRGBA) draw.LineStyle {
	switch s {
	case Dashed:
		return draw.LineStyle{Color: ink, Width: 1.3, Dashes: []vg.Length{4, 2.5}}
	case Dotted:
		return draw.LineStyle{Color: ink, Width: 1.5, Dashes: []vg.Length{1.5, 2}}
	case Faint:
		return draw.LineStyle{Color: faded(ink, 0.3), Width: 0.7}
	default:
		return draw.LineStyle{Color: ink, Width: 1.7}
	}
}

// Plot draws the grid and the curves in a gonum plot.
func (c *Chart) Plot(canvas draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&canvas)
	place := func(at plane.Point) vg.Point { return vg.Point{X: toX(at.X), Y: toY(at.Y)} }
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		canvas.StrokeLine2(draw.LineStyle{Color: hex(0xe8e8e8), Width: 0.5}, canvas.Min.X, toY(tick.Value), canvas.Max.X, toY(tick.Value))
	}
	for k, curve := range c.Curves {
		style := curve.Stroke.line(curve.Color)
		if c.Categories != nil {
			// Side by side, or equal values would hide each other.
			curve.X = slices.Clone(curve.X)
			floats.AddConst(0.5*((float64(k)+0.5)/float64(len(c.Curves))-0.5), curve.X)
		}
		var line []vg.Point
		for i := range curve.X {
			if at := c.onAxes(curve.X[i], curve.Y[i]); at.Largest() < 1e300 {
				line = append(line, place(at))
				if low, high := c.bar(curve, i); low != high {
					canvas.StrokeLines(draw.LineStyle{Color: curve.Color, Width: 1}, []vg.Point{place(low), place(high)})
				}
			}
		}
		if len(line) > 1 && curve.Stroke != Dot {
			canvas.StrokeLines(style, thinned(line))
		}
		for _, at := range line {
			if len(line) <= 20 && curve.Stroke != Faint || len(line) == 1 || curve.Stroke == Dot {
				canvas.DrawGlyph(draw.GlyphStyle{Color: curve.Color, Radius: 2.6, Shape: draw.CircleGlyph{}}, at)
			}
		}
	}
}

// thinned drops points that the eye could not tell from the one before.
func thinned(line []vg.Point) []vg.Point {
	kept := []vg.Point{line[0]}
	for i, at := range line[1:] {
		if gap := at.Sub(kept[len(kept)-1]); gap.Dot(gap) > 0.25 || i == len(line)-2 {
			kept = append(kept, at)
		}
	}
	return kept
}
