package view

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"diffuse/internal/data"
	"diffuse/internal/figure"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/run"
	"diffuse/internal/sample"
)

// mostFramed is the number of points that decide a frame.
const mostFramed = 20_000

// bulk returns the box of the points, without a few strays that lie far from the rest.
func bulk(points []plane.Point) plane.Box {
	var xs, ys []float64
	for i := 0; i < len(points); i += 1 + len(points)/mostFramed {
		xs, ys = append(xs, points[i].X), append(ys, points[i].Y)
	}
	slices.Sort(xs)
	slices.Sort(ys)
	few := len(xs) / 200
	core := plane.Box{Min: plane.XY(xs[few], ys[few]), Max: plane.XY(xs[len(xs)-1-few], ys[len(ys)-1-few])}
	near, box := core.Widen(core.Size().Times(0.25)), core
	for _, p := range points {
		if near.Contains(p) {
			box = box.Union(plane.Box{Min: p, Max: p})
		}
	}
	return box
}

// Frame returns the frame that suits a dataset, whatever a model makes of it.
func Frame(d *data.Dataset) figure.Frame { return figure.NewFrame(dataBox(d), d.Columns) }

func dataBox(d *data.Dataset) plane.Box {
	points, _ := d.Draws(5000, random.New(0, random.Figure))
	return bulk(points)
}

// Backdrop returns up to n points of the data, which are its own rows if it has no more and no jitter.
func Backdrop(d *data.Dataset, n int) (points []plane.Point, class []int) {
	if points, class = d.Rows(); points != nil && len(points) <= n && d.Jitter == 0 {
		return points, class
	}
	return d.Draws(n, random.New(0, random.Figure))
}

func countOutside(points []plane.Point, box plane.Box) (count int) {
	for _, p := range points {
		if !box.Contains(p) {
			count++
		}
	}
	return count
}

// Outside returns a line for a panel's title on the points that its frame leaves out, or "".
func Outside(points []plane.Point, frame figure.Frame) string {
	if count := countOutside(points, frame.Box); count > 0 {
		return fmt.Sprintf("\n%d of %d lie outside", count, len(points))
	}
	return ""
}

// colored returns a cloud in one colour, or in its classes' colours.
func colored(points []plane.Point, class []int, classes []string) figure.Cloud {
	cloud := figure.Cloud{Points: points, Color: figure.Blue}
	if class != nil && classes != nil {
		cloud.Class, cloud.Colors = class, make([]color.NRGBA, len(classes))
		for i := range classes {
			cloud.Colors[i] = figure.Color(i)
		}
	}
	return cloud
}

func grey(points []plane.Point) figure.Cloud { return figure.Cloud{Points: points, Color: figure.Grey} }

var dataEntry = figure.Entry{Name: "data", Color: figure.Grey, Stroke: figure.Dot}

// explain adds the colours of a cloud to the legend: its name, or the classes that it shows.
func explain(f *figure.Figure, cloud figure.Cloud, name string, classes []string) {
	var entries []figure.Entry
	if cloud.Class == nil && name != "" {
		entries = []figure.Entry{{Name: name, Color: cloud.Color, Stroke: figure.Dot}}
	}
	shown := make([]bool, len(classes))
	for _, class := range cloud.Class {
		shown[class] = true
	}
	for class, name := range classes {
		if shown[class] {
			entries = append(entries, figure.Entry{Name: "class " + name, Color: figure.Color(class), Stroke: figure.Dot})
		}
	}
	if sentence := fmt.Sprintf("The %d classes share %d colours.", len(entries), figure.PaletteSize); len(entries) > figure.PaletteSize {
		f.Caption, entries = slices.Compact(append(f.Caption, sentence)), nil
	}
	for _, entry := range entries {
		if !slices.Contains(f.Legend, entry) {
			f.Legend = append(f.Legend, entry)
		}
	}
}

func scatterPanel(title string, frame figure.Frame, clouds ...figure.Cloud) figure.Panel {
	return figure.Panel{Title: title, Plane: &figure.Plane{Frame: frame, Clouds: clouds}}
}

// Points draws a file: all the rows of a table, or n draws if n is given or the file is a picture.
func Points(d *data.Dataset, n int) *figure.Figure {
	points, class := d.Rows()
	if n > 0 || points == nil {
		points, class = Backdrop(d, cmp.Or(n, 20_000))
	}
	frame, cloud := figure.NewFrame(bulk(points), d.Columns), colored(points, class, d.Classes)
	f := &figure.Figure{Title: d.Name, Panels: []figure.Panel{scatterPanel(fmt.Sprintf("%d points", len(points))+Outside(points, frame), frame, cloud)}}
	explain(f, cloud, "", d.Classes)
	noteStretch(f)
	return f
}

// drawn returns a model's samples as a cloud.
func (r Request) drawn(m *run.Model, n int) (figure.Cloud, error) {
	points, class, err := m.Draw(sample.Batch{Count: cmp.Or(r.Points, n)}, r.Workers)
	return colored(points, class, m.Data.Classes), err
}

func overview(r Request) (*figure.Figure, error) {
	m := r.Models[0]
	cloud, err := r.drawn(m, 5000)
	if err != nil {
		return nil, err
	}
	f, err := loss(r)
	if err != nil {
		return nil, err
	}
	frame := Frame(m.Data)
	points, class := Backdrop(m.Real, len(cloud.Points))
	if cloud.Class == nil {
		class = nil
	}
	f.Panels[0].Title, f.Legend = "training loss, raw and smoothed", nil
	f.Panels = []figure.Panel{
		scatterPanel("data"+Outside(points, frame), frame, colored(points, class, m.Data.Classes)),
		scatterPanel("samples ("+m.Describe()+")"+Outside(cloud.Points, frame), frame, cloud),
		f.Panels[0],
	}
	explain(f, cloud, "", m.Data.Classes)
	return f, nil
}

// Columns returns how many panels of so many go in a row.
func Columns(panels int) int {
	if panels <= 4 {
		return panels
	}
	return int(math.Ceil(math.Sqrt(float64(panels))))
}

func samples(r Request) (*figure.Figure, error) {
	f := &figure.Figure{Columns: Columns(len(r.Models)), Legend: []figure.Entry{dataEntry}}
	titles := []string{r.Models[0].Describe()}
	if len(r.Models) > 1 {
		titles = r.labels()
	}
	for i, m := range r.Models {
		cloud, err := r.drawn(m, 5000)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(r.Models, func(m *run.Model) bool { return m.Config.Model.Conditional }) {
			cloud.Color = figure.Ink // blue would pass for the first class
		}
		frame := Frame(m.Data)
		backdrop, _ := Backdrop(m.Data, 5000)
		f.Panels = append(f.Panels, scatterPanel(titles[i]+Outside(cloud.Points, frame), frame, grey(backdrop), cloud))
		explain(f, cloud, "samples", m.Data.Classes)
	}
	return f, nil
}
