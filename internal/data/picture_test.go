package data

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"diffuse/internal/plane"
	"diffuse/internal/random"
)

func paint(width, height int, at func(x, y int) color.Color) image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		picture.Set(i%width, i/width, at(i%width, i/width))
	}
	return picture
}

func asPNG(picture image.Image) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, picture)
	return file.Bytes()
}

func asJPEG(picture image.Image) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, picture, &jpeg.Options{Quality: 75})
	return file.Bytes()
}

func drawsOf(t *testing.T, file []byte, ink string) []plane.Point {
	o := Options{File: "p", Ink: ink}
	f, err := Decode(bytes.NewReader(file), "p", o, Hints{})
	if err != nil {
		t.Fatal(err)
	}
	d, _ := New(o, f, 0)
	points, _ := d.Draws(4000, random.New(0, random.Data))
	return points
}

func share(points []plane.Point, in func(plane.Point) bool) float64 {
	return 1 - float64(len(slices.DeleteFunc(slices.Clone(points), in)))/float64(len(points))
}

func shade(brightness float64) color.Color {
	return color.Gray{uint8(255 * max(0, min(brightness, 1)))}
}

func TestBackgroundsCarryNoMass(t *testing.T) {
	const width, height = 300, 200
	stream := random.New(1, random.Data)
	paper := func(x, y int) float64 {
		return 0.85 - 0.3*float64(x)/width - 0.25*math.Pow(float64(y)/height-0.4, 2) + 0.04*math.Sin(float64(x)/40) + 0.02*stream.NormFloat64()
	}
	flat := func(c color.Color) func(x, y int) color.Color { return func(int, int) color.Color { return c } }
	shapes := map[string]func(x, y float64) bool{
		"thin ring": func(x, y float64) bool { return math.Abs(math.Hypot(x-110, y-80)-60) < 1.5 },
		"disc":      func(x, y float64) bool { return math.Hypot(x-150, y-100) < 75 },
	}
	for name, c := range map[string]struct {
		ground, stroke func(x, y int) color.Color
		encode         func(image.Image) []byte
	}{
		"white":            {flat(color.White), flat(color.Black), asPNG},
		"white JPEG":       {flat(color.White), flat(color.Black), asJPEG},
		"yellow on white":  {flat(color.White), flat(color.NRGBA{255, 220, 0, 255}), asPNG},
		"black":            {flat(color.Black), flat(color.White), asPNG},
		"mask of 0 and 1":  {flat(color.Black), flat(color.Gray{1}), asPNG},
		"grey":             {flat(shade(0.6)), flat(shade(0.1)), asPNG},
		"transparent":      {flat(color.Transparent), flat(color.White), asPNG},
		"paper":            {func(x, y int) color.Color { return shade(paper(x, y)) }, func(x, y int) color.Color { return shade(0.3 * paper(x, y)) }, asJPEG},
		"chalk on a board": {func(x, y int) color.Color { return shade(0.9 - paper(x, y)) }, flat(shade(0.95)), asJPEG},
		"paper in a shadow": {func(x, y int) color.Color { return shade(paper(x, y) * (1 - 0.2/(1+math.Exp(float64(230-x-y/3)/4)))) },
			flat(shade(0.12)), asJPEG},
	} {
		for shape, on := range shapes {
			file := c.encode(paint(width, height, func(x, y int) color.Color {
				if on(float64(x), float64(y)) {
					return c.stroke(x, y)
				}
				return c.ground(x, y)
			}))
			if got := share(drawsOf(t, file, "auto"), func(p plane.Point) bool { return on(math.Floor(p.X), math.Floor(height-p.Y)) }); got < 0.95 {
				t.Errorf("%s, %s: %.3f of the draws are on the strokes", name, shape, got)
			}
		}
	}
}

func TestAPictureWithNoBackgroundIsWeighedByDarkness(t *testing.T) {
	ramp := asPNG(paint(256, 40, func(x, _ int) color.Color { return color.Gray{uint8(x)} }))
	for ink, want := range map[string]float64{"auto": 0.75, "dark": 0.75, "light": 0.25} {
		if got := share(drawsOf(t, ramp, ink), func(p plane.Point) bool { return p.X < 128 }); math.Abs(got-want) > 0.03 {
			t.Errorf("%s: the dark half has %.3f, want %g", ink, got, want)
		}
	}
}

// corner is white but for a square at the top left.
func corner(width, height, side int) image.Image {
	return paint(width, height, func(x, y int) color.Color { return shade(float64(max(x/side, y/side))) })
}

func TestPicturesAreUprightInPixels(t *testing.T) {
	plain := asJPEG(corner(64, 32, 8))
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	for name, c := range map[string]struct {
		file []byte
		box  plane.Box
	}{
		"plain":        {plain, plane.Box{Min: plane.XY(0, 24), Max: plane.XY(8, 32)}},
		"turned right": {slices.Concat(plain[:2], []byte(exif), plain[2:]), plane.Box{Min: plane.XY(24, 56), Max: plane.XY(32, 64)}},
		"scaled down":  {asPNG(corner(4096, 64, 16)), plane.Box{Min: plane.XY(0, 48), Max: plane.XY(16, 64)}},
	} {
		if got := plane.Bound(drawsOf(t, c.file, "auto")); got.Min.Sub(c.box.Min).Largest() > 0.1 || got.Max.Sub(c.box.Max).Largest() > 0.1 {
			t.Errorf("%s: the draws fill %v, want %v", name, got, c.box)
		}
	}
}

func TestBadPicturesAreRefused(t *testing.T) {
	huge := asPNG(corner(8, 8, 2))
	binary.BigEndian.PutUint64(huge[16:], 9000<<32|9000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, file := range map[string][]byte{
		"limit is 64 million": huge,
		"damaged":             asPNG(corner(64, 64, 8))[:70],
		"blank":               asPNG(paint(9, 9, func(int, int) color.Color { return color.White })),
		"is blank":            asPNG(paint(9, 9, func(int, int) color.Color { return color.Transparent })),
	} {
		if _, err := decode(string(file), Defaults()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
