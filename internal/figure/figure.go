// Package figure draws with gonum/plot, in one look. A Figure is plain numbers and text,
// so what is drawn can be tested, and written as CSV, without reading pixels.
package figure

import (
	"cmp"
	"image/color"
	"math"

	"diffuse/internal/plane"
)

// Figure is a grid of panels under a title, with a legend and a caption below, where they cover no data.
type Figure struct {
	Title   string
	Panels  []Panel
	Columns int // 0 puts all in one row
	Legend  []Entry
	Caption []string // sentences
	Scale   *Scale   // the colour bar of the heat maps
}

// Panel is a view of the plane, or a chart. With neither, it is a gap in the grid.
type Panel struct {
	Title   string
	Plane   *Plane
	Chart   *Chart
	Message string // stands in the middle when there is nothing to draw
}

// Plane is things in the plane, drawn in the order of its fields.
type Plane struct {
	Frame
	Heat   *Heat
	Clouds []Cloud
	Paths  []Path
	Arrows []Arrow
	Marks  []Cloud
}

// Frame is the part of the plane that a panel shows.
type Frame struct {
	Box     plane.Box
	Names   [2]string // of the axes
	Stretch float64   // how much of y takes the room of one unit of x; 1 is equal aspect
}

// NewFrame returns a frame with a margin around the box. It has equal aspect, unless the data would then be a mere line.
func NewFrame(box plane.Box, names [2]string) Frame {
	const (
		mostUnequal       = 25
		flattest, tallest = 0.62, 1.2
	)
	size, centre := box.Size(), box.Centre()
	size = plane.XY(cmp.Or(size.X, size.Y, 2), cmp.Or(size.Y, size.X, 2))
	size = plane.XY(max(size.X, 1e-12*math.Abs(centre.X)), max(size.Y, 1e-12*math.Abs(centre.Y)))
	f := Frame{Names: names, Stretch: 1}
	if ratio := size.Y / size.X; ratio > mostUnequal || ratio < 1.0/mostUnequal {
		f.Stretch = ratio
	}
	width, height := size.X, size.Y/f.Stretch
	f.Box = plane.Around(centre, plane.XY(max(width, height/tallest), max(height, width*flattest)*f.Stretch).Times(0.54))
	return f
}

// Aspect is the panel's height over its width.
func (f Frame) Aspect() float64 { return f.Box.Size().Y / f.Stretch / f.Box.Size().X }

// Cloud is a scatter. Its points' size and opacity follow from their number.
type Cloud struct {
	Points []plane.Point
	Color  color.NRGBA
	Class  []int         // if set, each point takes its colour from Colors
	Colors []color.NRGBA // by class
}

// Path is a line through points.
type Path struct {
	Points []plane.Point
	Color  color.NRGBA
}

// Arrow is a vector at a point.
type Arrow struct {
	From, By plane.Point
	Color    color.NRGBA
}

// Heat is a value in each cell of a grid over the frame, row by row from the top.
type Heat struct {
	Name       string // of its column in CSV
	Cols, Rows int
	Values     []float64
}

// Grid returns the centres of a grid's cells, row by row from the top. The cells are as square as cols allows.
func (f Frame) Grid(cols int) (centres []plane.Point, rows int) {
	rows = max(1, int(math.Round(float64(cols)*f.Aspect())))
	cell := f.Box.Size().Over(plane.XY(float64(cols), float64(rows)))
	for i := range rows * cols {
		centres = append(centres, plane.XY(f.Box.Min.X+(float64(i%cols)+0.5)*cell.X, f.Box.Max.Y-(float64(i/cols)+0.5)*cell.Y))
	}
	return centres, rows
}

// Scale maps values from 0 to Max to colours.
type Scale struct {
	Name string
	Max  float64
}

// Chart is curves on shared axes. A point that an axis cannot show, being infinite or not positive, is left out.
type Chart struct {
	X, Y       string
	LogX, LogY bool
	Floor      float64  // a log y axis leaves out what lies below it
	Categories []string // if set, the names of x = 0, 1, …
	Curves     []Curve
}

// Curve is y against x, with error bars if Error is set.
type Curve struct {
	Name        string // of its column in CSV
	X, Y, Error []float64
	Color       color.NRGBA
	Stroke      Stroke
}

// Stroke is how a curve, or its sign in the legend, is drawn.
type Stroke int

// The strokes.
const (
	Solid Stroke = iota
	Dashed
	Dotted
	Faint
	Dot // for a cloud's entry in the legend
)

// Entry is an item of the legend.
type Entry struct {
	Name   string
	Color  color.NRGBA
	Stroke Stroke
}

func hex(rgb uint32) color.NRGBA {
	return color.NRGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255}
}

// The colours of Okabe and Ito, which colour-blind readers can tell apart, and two neutral ones.
var (
	Blue, Vermilion, Green = hex(0x0072b2), hex(0xd55e00), hex(0x009e73)
	Grey, Ink              = hex(0xc6c6c6), hex(0x262626)
	palette                = []color.NRGBA{Blue, Vermilion, Green, hex(0xcc79a7), hex(0xe69f00), hex(0x56b4e9), Ink, hex(0xd9cc29)}
)

// PaletteSize is the number of colours before they repeat.
const PaletteSize = 8

// Color returns the i-th colour.
func Color(i int) color.NRGBA { return palette[i%PaletteSize] }
