package figure

import (
	"image"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"diffuse/internal/plane"
)

// mostCircles is the most points that an SVG gets as shapes. More become an embedded picture.
const mostCircles = 20_000

// planePlotter draws a Plane in a gonum plot.
type planePlotter struct {
	*Plane
	page  *page
	scale *Scale
}

func (p planePlotter) Plot(c draw.Canvas, _ *plot.Plot) {
	size := c.Size()
	place := func(point plane.Point) vg.Point {
		share := point.Sub(p.Box.Min).Over(p.Box.Size())
		return vg.Point{X: c.Min.X + vg.Length(share.X)*size.X, Y: c.Min.Y + vg.Length(share.Y)*size.Y}
	}
	if p.Heat != nil {
		c.DrawImage(c.Rectangle, p.Heat.picture(p.scale.Max))
	}
	for _, cloud := range p.Clouds {
		p.page.scatter(c, cloud, place)
	}
	for _, path := range p.Paths {
		line := make([]vg.Point, len(path.Points))
		for i, point := range path.Points {
			line[i] = place(point)
		}
		c.StrokeLines(draw.LineStyle{Color: faded(path.Color, 0.65), Width: 0.7}, c.ClipLinesXY(line)...)
	}
	for _, a := range p.Arrows {
		drawArrow(c, place(a.From), place(a.From.Add(a.By)), a.Color)
	}
	for _, marks := range p.Marks {
		for _, point := range marks.Points {
			c.DrawGlyph(draw.GlyphStyle{Color: marks.Color, Radius: 1.7, Shape: draw.CircleGlyph{}}, place(point))
		}
	}
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(math.Round(255 * opacity))
	return c
}

func drawArrow(c draw.Canvas, from, to vg.Point, ink color.NRGBA) {
	along := to.Sub(from)
	length := vg.Length(math.Hypot(float64(along.X), float64(along.Y)))
	if !(length > 0.05 && length < 1e6) {
		return
	}
	back := along.Scale(min(4.2, 0.6*length) / length)
	neck, side := to.Sub(back), vg.Point{X: -back.Y, Y: back.X}.Scale(0.38)
	c.StrokeLines(draw.LineStyle{Color: ink, Width: 0.8}, c.ClipLinesXY([]vg.Point{from, neck})...)
	c.FillPolygon(ink, c.ClipPolygonXY([]vg.Point{to, neck.Add(side), neck.Sub(side)}))
}

// dotStyle gives a cloud of any count about the same amount of ink in a panel of that width.
func dotStyle(count int, width vg.Length) (radius vg.Length, opacity float64) {
	n := float64(max(count, 1))
	radius = min(max(vg.Length(0.62*math.Sqrt(float64(width))/math.Pow(n, 0.26)), 0.55), 3)
	return radius, min(max(0.3*float64(width*width/(radius*radius))/(math.Pi*n), 0.03), 0.8)
}

func (c Cloud) colorOf(i int) color.NRGBA {
	if c.Class == nil {
		return c.Color
	}
	return c.Colors[c.Class[i]]
}

// scatter paints dots straight into pixels where it can, since gonum's paths take 5 µs each.
func (p *page) scatter(c draw.Canvas, cloud Cloud, place func(plane.Point) vg.Point) {
	radius, opacity := dotStyle(len(cloud.Points), c.Size().X)
	pixels, perPoint, topLeft := p.pixels, p.perPoint, vg.Point{Y: p.size.Y}
	if pixels == nil && len(cloud.Points) > mostCircles {
		perPoint, topLeft = 3, vg.Point{X: c.Min.X, Y: c.Max.Y}
		pixels = image.NewRGBA(image.Rect(0, 0, int(c.Size().X*perPoint), int(c.Size().Y*perPoint)))
		defer c.DrawImage(c.Rectangle, pixels)
	}
	for i, point := range cloud.Points {
		switch at := place(point); {
		case !c.Contains(at):
		case pixels == nil:
			c.DrawGlyph(draw.GlyphStyle{Color: faded(cloud.colorOf(i), opacity), Radius: radius, Shape: draw.CircleGlyph{}}, at)
		default:
			paintDot(pixels, float64((at.X-topLeft.X)*perPoint), float64((topLeft.Y-at.Y)*perPoint), float64(radius*perPoint), cloud.colorOf(i), opacity)
		}
	}
}

func paintDot(pixels *image.RGBA, x, y, radius float64, ink color.NRGBA, opacity float64) {
	area := image.Rect(int(x-radius-0.5), int(y-radius-0.5), int(x+radius+1.5), int(y+radius+1.5)).Intersect(pixels.Rect)
	for row := area.Min.Y; row < area.Max.Y; row++ {
		for col := area.Min.X; col < area.Max.X; col++ {
			dx, dy := float64(col)+0.5-x, float64(row)+0.5-y
			if cover := opacity * min(1, radius+0.5-math.Sqrt(dx*dx+dy*dy)); cover > 0 {
				pixel := pixels.Pix[pixels.PixOffset(col, row):]
				for k, target := range [4]uint8{ink.R, ink.G, ink.B, 255} {
					pixel[k] = uint8(float64(pixel[k]) + cover*(float64(target)-float64(pixel[k])) + 0.5)
				}
			}
		}
	}
}

// viridis is a perceptually uniform colour map, drawn through five of its colours.
var viridis = sync.OnceValue(func() []color.Color {
	colors, _ := moreland.NewLuminance([]color.Color{hex(0x440154), hex(0x3b528b), hex(0x21918c), hex(0x5ec962), hex(0xfde725)})
	colors.SetMax(1)
	return colors.Palette(256).Colors()
})

// picture is the heat map as an image, which has no seams. Each cell is a block of pixels, or its edges would blur.
func (h *Heat) picture(top float64) image.Image {
	across, down := max(1, 512/h.Cols), max(1, 512/h.Rows)
	picture := image.NewRGBA(image.Rect(0, 0, h.Cols*across, h.Rows*down))
	for i, value := range h.Values {
		shade := 0
		if share := value / top; share > 0 {
			shade = int(255 * min(share, 1))
		}
		ink := color.RGBAModel.Convert(viridis()[shade]).(color.RGBA)
		for k := range across * down {
			picture.SetRGBA(i%h.Cols*across+k%across, i/h.Cols*down+k/across, ink)
		}
	}
	return picture
}
