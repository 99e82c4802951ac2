package figure

import (
	"cmp"
	"image"
	"image/png"
	"io"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"diffuse/internal/check"
	"diffuse/internal/table"
)

// The limits on pixels, in a picture and in all the frames of an animation.
const (
	maxPixels          = 64_000_000
	maxAnimationPixels = 400_000_000
)

// Printer writes figures at a size.
type Printer struct {
	Width, Height float64 // in inches; 0 follows from the other, or from the figure
	DPI           float64
	FPS           float64
	Workers       int
	lacking       atomic.Bool
}

// Lacking reports whether a raster picture has had letters that its font cannot show.
func (p *Printer) Lacking() bool { return p.lacking.Load() }

// size returns the size of the paper, and by how much the figure is scaled to fit it, text and all.
func (p *Printer) size(f *Figure, raster bool) (paper vg.Point, zoom vg.Length) {
	natural := (&page{Figure: f, raster: raster, lacking: &p.lacking}).naturalSize()
	width, height := vg.Length(p.Width)*vg.Inch, vg.Length(p.Height)*vg.Inch
	zoom = cmp.Or(min(width/natural.X, height/natural.Y), width/natural.X, height/natural.Y, 1)
	return vg.Point{X: cmp.Or(width, zoom*natural.X), Y: cmp.Or(height, zoom*natural.Y)}, zoom
}

// rasterizer returns a function that draws any figure at the size of the first.
func (p *Printer) rasterizer(first *Figure, frames int) (func(*Figure) *image.RGBA, error) {
	paper, zoom := p.size(first, true)
	width, height := math.Round(paper.X.Dots(p.DPI)), math.Round(paper.Y.Dots(p.DPI))
	dpi := int(p.DPI * float64(zoom))
	switch {
	case width*height > maxPixels || width*height*float64(frames) > maxAnimationPixels:
		return nil, check.Usagef("%.0f×%.0f pixels pass the limit of 64 million a picture, or 400 million an animation; lower --dpi or the size", width, height)
	case dpi < 10:
		return nil, check.Usagef("%.0f×%.0f pixels are too few for this figure; raise --dpi or the size", width, height)
	}
	return func(f *Figure) *image.RGBA {
		canvas := vgimg.NewWith(vgimg.UseDPI(dpi), vgimg.UseImage(image.NewRGBA(image.Rect(0, 0, int(width), int(height)))))
		c, pixels := draw.New(canvas), canvas.Image().(*image.RGBA)
		c.Canvas = letterByLetter{canvas}
		(&page{Figure: f, size: c.Size(), raster: true, pixels: pixels, perPoint: vg.Length(dpi) / vg.Inch, lacking: &p.lacking}).draw(c)
		return pixels
	}, nil
}

// PNG writes a figure as pixels.
func (p *Printer) PNG(w io.Writer, f *Figure) error {
	render, err := p.rasterizer(f, 1)
	if err != nil {
		return err
	}
	return png.Encode(w, render(f))
}

// SVG writes a figure as shapes and text.
func (p *Printer) SVG(w io.Writer, f *Figure) error {
	paper, zoom := p.size(f, false)
	canvas := vgsvg.New(paper.X, paper.Y)
	canvas.Scale(float64(zoom), float64(zoom))
	c := draw.Canvas{Canvas: canvas, Rectangle: vg.Rectangle{Max: paper.Scale(1 / zoom)}}
	c.SetColor(hex(0xffffff))
	c.Fill(c.Path())
	(&page{Figure: f, size: c.Size()}).draw(c)
	_, err := canvas.WriteTo(w)
	return err
}

// CSV writes the numbers behind a figure: a column for each named curve or heat map, and a row for each place.
func CSV(out io.Writer, name string, f *Figure) error {
	w := table.NewWriter(out, name)
	if f.Scale != nil {
		writeHeat(w, f.Panels)
		return w.Flush()
	}
	var curves []Curve
	for _, panel := range f.Panels {
		curves = append(curves, slices.DeleteFunc(slices.Clone(panel.Chart.Curves), func(c Curve) bool { return c.Name == "" })...)
	}
	chart, rows := f.Panels[0].Chart, map[float64][]float64{}
	w.Text(chart.X)
	for k, curve := range curves {
		w.Text(curve.Name)
		for i, x := range curve.X {
			if rows[x] == nil {
				rows[x] = slices.Repeat([]float64{math.NaN()}, len(curves))
			}
			rows[x][k] = curve.Y[i]
		}
	}
	w.End()
	for _, x := range slices.Sorted(maps.Keys(rows)) {
		if chart.Categories != nil {
			w.Text(chart.Categories[int(x)])
		} else {
			w.Number(x)
		}
		w.Number(rows[x]...).End()
	}
	return w.Flush()
}

func writeHeat(w *table.Writer, panels []Panel) {
	w.Text("x", "y")
	for _, panel := range panels {
		w.Text(panel.Plane.Heat.Name)
	}
	w.End()
	centres, _ := panels[0].Plane.Grid(panels[0].Plane.Heat.Cols)
	for i, centre := range centres {
		w.Point(centre)
		for _, panel := range panels {
			w.Number(panel.Plane.Heat.Values[i])
		}
		w.End()
	}
}
