package figure

import (
	"cmp"
	"image"
	"math"
	"strings"
	"sync/atomic"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// page lays a figure out and draws it. It gives each panel its data area first and hangs the axes
// around that, so that panels line up and the plane keeps its aspect.
type page struct {
	*Figure
	size     vg.Point
	raster   bool
	pixels   *image.RGBA // of a raster page
	perPoint vg.Length   // pixels
	lacking  *atomic.Bool
}

const (
	margin      = vg.Length(12)
	gap         = vg.Length(12)
	axisBelow   = vg.Length(34)
	colorBar    = vg.Length(78)
	legendSign  = vg.Length(24)
	legendSpace = vg.Length(16)
)

func (p *page) columns() int { return min(cmp.Or(p.Columns, len(p.Panels)), len(p.Panels)) }
func (p *page) rows() int    { return (len(p.Panels) + p.columns() - 1) / p.columns() }

// follows reports whether a panel shows the same frame as another, and so can do without its own labels.
func (p *page) follows(i, other int) bool {
	if other < 0 || other >= len(p.Panels) {
		return false
	}
	a, b := p.Panels[i].Plane, p.Panels[other].Plane
	return a != nil && b != nil && a.Frame == b.Frame
}

func (p *page) labelsY(i int) bool { return i%p.columns() == 0 || !p.follows(i, i-1) }
func (p *page) labelsX(i int) bool { return !p.follows(i, i+p.columns()) }

// naturalArea is the data area of the panels of a row when no size is asked for.
func (p *page) naturalArea(row int) vg.Point {
	width, aspect := []vg.Length{400, 300, 240, 190, 160, 145}[min(p.columns(), 6)-1], 0.0
	for _, panel := range p.Panels[row*p.columns() : min((row+1)*p.columns(), len(p.Panels))] {
		if panel.Plane != nil {
			aspect = max(aspect, panel.Plane.Aspect())
		}
	}
	return vg.Point{X: width, Y: width * vg.Length(cmp.Or(aspect, 0.66))}
}

// layout is the room that everything but the data areas takes.
type layout struct {
	left, above, below []vg.Length // of each column, and of each row
	title, caption     []string
	legend             [][]Entry
	fixed, areas       vg.Point // the sum, and that of the natural data areas
}

// measure lays the page out for its width, or for its natural one if that is 0.
func (p *page) measure(width vg.Length) layout {
	l := layout{left: make([]vg.Length, p.columns()), above: make([]vg.Length, p.rows()), below: make([]vg.Length, p.rows())}
	for i, panel := range p.Panels {
		row, column := i/p.columns(), i%p.columns()
		area := p.naturalArea(row)
		l.above[row] = max(l.above[row], blockHeight(p.wrap(panel.Title, panelStyle, area.X), panelStyle)+4)
		if p.labelsX(i) {
			l.below[row] = axisBelow
		}
		if p.labelsY(i) {
			l.left[column] = max(l.left[column], -overhang(p.axes(i, area), vg.Rectangle{Max: area}).Min.X)
		}
	}
	l.fixed = vg.Point{X: 2*margin + 6, Y: 2*margin + 6}
	for column, left := range l.left {
		l.fixed.X += left + gap*vg.Length(min(column, 1))
		l.areas.X += p.naturalArea(0).X
	}
	if p.Scale != nil {
		l.fixed.X += colorBar
	}
	width = cmp.Or(width, l.fixed.X+l.areas.X) - 2*margin
	l.title, l.caption = p.wrap(p.Title, titleStyle, width), p.wrap(strings.Join(p.Caption, " "), captionStyle, width)
	l.legend = p.flowLegend(width)
	l.fixed.Y += blockHeight(l.title, titleStyle) + blockHeight(l.caption, captionStyle) + vg.Length(len(l.legend))*(lineHeight(labelStyle)+3)
	for row := range l.above {
		l.fixed.Y += l.above[row] + l.below[row] + gap/2
		l.areas.Y += p.naturalArea(row).Y
	}
	return l
}

func (p *page) naturalSize() vg.Point {
	l := p.measure(0)
	return l.fixed.Add(l.areas)
}

func entryWidth(e Entry) vg.Length { return legendSign + labelStyle.Width(e.Name) + legendSpace }

func (p *page) flowLegend(width vg.Length) (lines [][]Entry) {
	used := width
	for _, entry := range p.Legend {
		entry.Name = shorten(strings.ReplaceAll(p.legible(entry.Name), "\n", ", "), labelStyle, width-legendSign-legendSpace)
		if used += entryWidth(entry); used > width {
			lines, used = append(lines, nil), entryWidth(entry)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], entry)
	}
	return lines
}

func (p *page) draw(c draw.Canvas) {
	l := p.measure(p.size.X)
	room := p.size.Sub(l.fixed)
	y := p.size.Y - margin
	writeBlock(c, l.title, titleStyle, vg.Point{X: p.size.X / 2, Y: y})
	y -= blockHeight(l.title, titleStyle) + 6
	for row := range p.rows() {
		natural := p.naturalArea(row)
		cell := vg.Point{X: natural.X * room.X / l.areas.X, Y: natural.Y * room.Y / l.areas.Y}
		y -= l.above[row] + cell.Y
		x, last := margin-gap, vg.Rectangle{}
		for column := 0; column < p.columns() && row*p.columns()+column < len(p.Panels); column++ {
			x += gap + l.left[column]
			last = p.drawPanel(c, row*p.columns()+column, vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + cell.X, Y: y + cell.Y}}, natural.X)
			x += cell.X
		}
		if p.Scale != nil && row == 0 {
			p.drawColorBar(c, vg.Rectangle{Min: vg.Point{X: last.Max.X + gap, Y: last.Min.Y}, Max: vg.Point{X: last.Max.X + 2*gap, Y: last.Max.Y}})
		}
		y -= l.below[row] + gap/2
	}
	for _, line := range l.legend {
		p.drawLegend(c, line, y-lineHeight(labelStyle)/2)
		y -= lineHeight(labelStyle) + 3
	}
	writeBlock(c, l.caption, captionStyle, vg.Point{X: p.size.X / 2, Y: y})
}

// fit returns the largest rectangle of an aspect in the middle of a cell.
func fit(cell vg.Rectangle, aspect float64) vg.Rectangle {
	width := min(cell.Size().X, cell.Size().Y/vg.Length(aspect))
	centre, half := cell.Min.Add(cell.Size().Scale(0.5)), vg.Point{X: width / 2, Y: width * vg.Length(aspect) / 2}
	return vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}
}

func (p *page) drawPanel(c draw.Canvas, i int, area vg.Rectangle, titleWidth vg.Length) vg.Rectangle {
	panel := p.Panels[i]
	if panel.Plane != nil {
		area = fit(area, panel.Plane.Aspect())
	}
	inside := draw.Canvas{Canvas: c.Canvas, Rectangle: area}
	title := p.wrap(panel.Title, panelStyle, titleWidth)
	writeBlock(c, title, panelStyle, vg.Point{X: inside.Center().X, Y: area.Max.Y + blockHeight(title, panelStyle) + 3})
	if panel.Plane == nil && panel.Chart == nil {
		return area
	}
	axes := p.axes(i, area.Size())
	axes.Draw(draw.Canvas{Canvas: c.Canvas, Rectangle: overhang(axes, area)})
	c.SetLineStyle(frameLine)
	c.Stroke(area.Path())
	message := p.wrap(panel.Message, captionStyle, area.Size().X-8)
	writeBlock(c, message, captionStyle, inside.Center().Add(vg.Point{Y: blockHeight(message, captionStyle) / 2}))
	return area
}

func (p *page) drawLegend(c draw.Canvas, line []Entry, y vg.Length) {
	x := (p.size.X + legendSpace) / 2
	for _, entry := range line {
		x -= entryWidth(entry) / 2
	}
	style := labelStyle
	style.YAlign = text.YCenter
	for _, entry := range line {
		if entry.Stroke == Dot {
			c.DrawGlyph(draw.GlyphStyle{Color: entry.Color, Radius: 3.5, Shape: draw.CircleGlyph{}}, vg.Point{X: x + 14, Y: y})
		} else {
			c.StrokeLine2(entry.Stroke.line(entry.Color), x, y, x+legendSign-6, y)
		}
		c.FillText(style, vg.Point{X: x + legendSign, Y: y + 1}, entry.Name)
		x += entryWidth(entry)
	}
}

func (p *page) drawColorBar(c draw.Canvas, bar vg.Rectangle) {
	ramp := &Heat{Cols: 1, Rows: 256}
	for i := range ramp.Rows {
		ramp.Values = append(ramp.Values, float64(255-i))
	}
	c.DrawImage(bar, ramp.picture(255))
	style := tickStyle
	style.YAlign = text.YCenter
	ticks, _ := linearTicks(0, p.Scale.Max, 6)
	for _, tick := range ticks {
		y := bar.Min.Y + bar.Size().Y*vg.Length(tick.Value/p.Scale.Max)
		c.StrokeLine2(frameLine, bar.Max.X, y, bar.Max.X+3, y)
		c.FillText(style, vg.Point{X: bar.Max.X + 5, Y: y + 1}, tick.Label)
	}
	style = labelStyle
	style.Rotation, style.XAlign = math.Pi/2, text.XCenter
	c.FillText(style, vg.Point{X: bar.Min.X + colorBar - 8, Y: bar.Min.Y + bar.Size().Y/2}, p.Scale.Name)
}
