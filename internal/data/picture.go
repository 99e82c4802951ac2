package data

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"
	"io"
	"slices"

	"github.com/kovidgoyal/imaging"

	"diffuse/internal/plane"
	"diffuse/internal/random"
)

const (
	maxPixels = 64_000_000
	maxSide   = 2048
)

// Picture is a density on a grid, with a pixel as the unit and the origin at the bottom left.
type Picture struct {
	Ink        []float32 // the mass of each cell, row by row from the top
	Cols, Rows int
	Size       plane.Point // in pixels; a large picture has fewer cells than that
	Reading    string      // what was taken for the mass
}

func decodePicture(in io.Reader, ink string) (*Picture, error) {
	var head bytes.Buffer
	config, _, err := image.DecodeConfig(io.TeeReader(in, &head))
	if err == nil && config.Width*config.Height > maxPixels {
		return nil, fmt.Errorf("the picture has %d×%d pixels, and the limit is 64 million; scale it down", config.Width, config.Height)
	}
	var upright image.Image
	if err == nil {
		upright, err = imaging.Decode(io.MultiReader(&head, in), imaging.Backends(imaging.GO_IMAGE), imaging.AutoOrientation(true))
	}
	if err != nil {
		return nil, fmt.Errorf("the picture is damaged (%w); save it again as PNG or JPEG", err)
	}
	size := upright.Bounds().Size()
	if longest := max(size.X, size.Y); longest > maxSide {
		upright = imaging.Resize(upright, max(1, size.X*maxSide/longest), max(1, size.Y*maxSide/longest), imaging.Box)
	}
	s := newSheet(upright)
	p := &Picture{Cols: s.cols, Rows: s.rows, Size: plane.XY(float64(size.X), float64(size.Y))}
	if p.Ink, p.Reading = s.ink(ink); slices.Max(p.Ink) <= 0 {
		return nil, errors.New("the picture is blank, so it has no mass; draw on it, or change data.ink")
	}
	return p, nil
}

// pixels draws points uniformly from cells that are chosen by their ink.
type pixels struct {
	centres []plane.Point
	masses  []float64
	choice  random.Discrete
	half    plane.Point
}

func newPixels(p *Picture) *pixels {
	cell := p.Size.Over(plane.XY(float64(p.Cols), float64(p.Rows)))
	s := &pixels{half: cell.Times(0.5)}
	for i, mass := range p.Ink {
		if mass > 0 {
			s.centres = append(s.centres, plane.XY((float64(i%p.Cols)+0.5)*cell.X, p.Size.Y-(float64(i/p.Cols)+0.5)*cell.Y))
			s.masses = append(s.masses, float64(mass))
		}
	}
	s.choice = random.NewDiscrete(s.masses)
	return s
}
