package figure

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"strings"
	"testing"

	"diffuse/internal/plane"
)

// inked returns the box of the pixels that are mostly red.
func inked(picture image.Image) (box image.Rectangle) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, _, b, _ := picture.At(x, y).RGBA(); r > b+0x5000 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestACircleIsRoundAtAnySize(t *testing.T) {
	var circle []plane.Point
	for i := range 2000 {
		circle = append(circle, plane.Polar(3, float64(i)).Add(plane.XY(4.5e6, -7)))
	}
	frame := NewFrame(plane.Bound(circle).Widen(plane.XY(9, 0)), [2]string{"x", "y"})
	f := &Figure{Title: "a circle", Panels: []Panel{{Plane: &Plane{Frame: frame, Clouds: []Cloud{{Points: circle, Color: Vermilion}}}}, {Chart: &Chart{}}}}
	for _, size := range [][2]float64{{0, 0}, {12, 3}, {5, 9}} {
		var file bytes.Buffer
		if err := (&Printer{Width: size[0], Height: size[1], DPI: 100}).PNG(&file, f); err != nil {
			t.Fatal(err)
		}
		picture, _ := png.Decode(&file)
		if box := inked(picture); box.Dx() < 30 || math.Abs(float64(box.Dx()-box.Dy())) > 2 {
			t.Errorf("at %v inches the circle is %v", size, box.Size())
		}
		if got := picture.Bounds().Size(); size[0] > 0 && got != image.Pt(int(100*size[0]), int(100*size[1])) {
			t.Errorf("at %v inches the picture has %v pixels", size, got)
		}
	}
}

func TestOnlyExtremeDataIsStretched(t *testing.T) {
	for height, want := range map[float64]float64{0: 1, 0.1: 1, 10: 1, 1e6: 1e6} {
		if f := NewFrame(plane.Box{Max: plane.XY(1, height)}, [2]string{}); f.Stretch != want || f.Aspect() < 0.6 || f.Aspect() > 1.21 {
			t.Errorf("height %g: %+v", height, f)
		}
	}
}

func TestTicksStayShortFarFromZero(t *testing.T) {
	ticks, suffix := linearTicks(4499999.99, 4500000.05, 4)
	var labels []string
	for _, tick := range ticks {
		labels = append(labels, tick.Label)
	}
	if got := strings.Join(labels, " ") + suffix; got != "0 0.02 0.04 − 4500000" {
		t.Error(got)
	}
}

func TestCSVJoinsCurvesOnX(t *testing.T) {
	var text bytes.Buffer
	curves := []Curve{{Name: "a", X: []float64{1, 2}, Y: []float64{5, math.Inf(1)}}, {Name: "=b", X: []float64{2}, Y: []float64{0.5}}}
	if err := CSV(&text, "f.csv", &Figure{Panels: []Panel{{Chart: &Chart{X: "t", Curves: curves}}}}); err != nil || text.String() != "t,a,'=b\n1,5,\n2,inf,0.5\n" {
		t.Error(&text, err)
	}
}
