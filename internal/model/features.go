package model

import (
	"math"

	"diffuse/internal/kernel"
	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

// The rows of the input: the point, the clock, the sines, the cosines, and one for each class.
const (
	firstClock = 2
	firstWave  = firstClock + len(Clock{}.features)
)

// Clock is a noise level as the network sees it.
type Clock struct {
	features [6]float32
	variance float32
}

// NewClock describes a level by log(σ/α), not by t, so that the network can be asked between steps.
func NewClock(l schedule.Level) Clock {
	const highest = 12 // stands for the infinity of α = 0
	u := min(l.Lambda(), highest) / 3
	clock := Clock{variance: float32(l.Sigma * l.Sigma)}
	for i, feature := range [...]float64{u, l.Alpha, math.Sin(2 * u), math.Cos(2 * u), math.Sin(5 * u), math.Cos(5 * u)} {
		clock.features[i] = float32(feature)
	}
	return clock
}

// waves returns the Fourier features. Their directions turn by the golden angle, their frequencies
// rise geometrically from 1, and each fades by exp(−σ²ω²/2), which is what the noise leaves of that frequency in the data.
func (o Options) waves() []kernel.Wave {
	waves := make([]kernel.Wave, o.Frequencies)
	for i := range waves {
		frequency := math.Pow(o.MaxFrequency, float64(i)/float64(max(o.Frequencies-1, 1)))
		k := plane.Polar(frequency, float64(i)*math.Pi*(3-math.Sqrt(5)))
		waves[i] = kernel.NewWave(k.X, k.Y, frequency*frequency/2)
	}
	return waves
}

// input is the features of a block of points.
type input struct {
	*buffer
	waves    []kernel.Wave
	variance []float32
	classes  []float32 // the one-hot rows
}

func newInput(n *Network, points int) *input {
	features := n.Layers[0].Inputs
	in := &input{buffer: newActivations(features, points), waves: n.waves(), variance: kernel.Alloc(points)}
	in.classes = in.Data[(firstWave+2*n.Frequencies)*points : features*points]
	return in
}

func (in *input) setPoint(i int, x plane.Point) {
	in.Data[i], in.Data[in.Cols+i] = float32(x.X), float32(x.Y)
}

func (in *input) setClock(i int, clock *Clock) {
	for row, feature := range clock.features {
		in.Data[(firstClock+row)*in.Cols+i] = feature
	}
	in.variance[i] = clock.variance
}

// setClasses gives the first points their classes. A point with no class has only zeros.
func (in *input) setClasses(class []int) {
	if len(in.classes) == 0 {
		return
	}
	clear(in.classes)
	for i, c := range class {
		if c >= 0 {
			in.classes[c*in.Cols+i] = 1
		}
	}
}

func (in *input) computeWaves() {
	x, y := in.Row(0), in.Row(1)
	for i := range in.waves {
		in.waves[i].At(in.Row(firstWave+i), in.Row(firstWave+len(in.waves)+i), x, y, in.variance)
	}
}
