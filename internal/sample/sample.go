// Package sample turns noise into data. One loop serves every sampler: they all take the same
// reverse step, and differ only in its η and in the x̂₀ that they give it.
package sample

import (
	"errors"
	"iter"
	"math"

	"diffuse/internal/denoise"
	"diffuse/internal/parallel"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

// Block is the number of samples that share a random stream and a worker.
const Block = 128

// Sampler draws from a model. Sample i depends on the seed and on i alone.
type Sampler struct {
	Options
	Schedule *schedule.Schedule
	Denoiser denoise.Maker
	Class    func(*random.Stream) int // draws a sample's class; nil for none
	Seed     int
}

// Levels returns the levels that the sampler visits, from T to 0.
func (s Sampler) Levels() []schedule.Level { return s.Schedule.Visits(s.StepCount(s.Schedule.T())) }

// State is a block of samples at one level, with the denoiser's prediction there. At the end both are the samples.
type State struct {
	Level schedule.Level
	X, X0 []plane.Point
}

// walk moves x from noise to data in place, and yields its state at each level.
func (s Sampler) walk(d denoise.Denoiser, x []plane.Point, class []int, block int) iter.Seq2[int, State] {
	return func(yield func(int, State) bool) {
		levels, eta, stream := s.Levels(), s.Noise(), random.New(s.Seed, random.Sample)
		x0, before, guess := make([]plane.Point, len(x)), make([]plane.Point, len(x)), make([]plane.Point, len(x))
		last := len(levels) - 1
		for i, from := range levels[:last] {
			d.Denoise(x0, x, class, from)
			if !yield(i, State{from, x, x0}) {
				return
			}
			step := schedule.Reverse(from, levels[i+1], eta)
			// The step takes x̂₀ + lean·(other − x̂₀), where other is a second prediction.
			lean, other := 0.0, before
			switch {
			case i+1 == last:
			case s.Sampler == "dpmpp" && i > 0:
				lean = multistepLean(levels[i-1], from, levels[i+1])
			case s.Sampler == "heun":
				for j := range x {
					guess[j] = step.Mean(x[j], x0[j])
				}
				lean = 0.5
				d.Denoise(other, guess, class, levels[i+1])
			}
			stream.At(i+1, block)
			for j := range x {
				x[j] = step.Mean(x[j], plane.Mix(1-lean, x0[j], lean, other[j]))
				if step.Gamma > 0 {
					x[j] = plane.Mix(1, x[j], step.Gamma, stream.Normal())
				}
			}
			x0, before = before, x0
		}
		yield(last, State{levels[last], x, x})
	}
}

// multistepLean extrapolates x̂₀ from the previous level to the middle of this step, in log(σ/α).
// That is DPM-Solver++ 2M (Lu et al. 2022, algorithm 2). After α = 0 the previous step is infinite, and the lean is 0.
func multistepLean(previous, from, to schedule.Level) float64 {
	return -(from.Lambda() - to.Lambda()) / (2 * (previous.Lambda() - from.Lambda()))
}

// Batch is a run of consecutive samples.
type Batch struct {
	First int           // the number of its first sample, a multiple of Block
	Init  []plane.Point // the noise to start from; nil to draw it
	Count int
	// Watch, if set, sees the samples from place offset on at the level of that index. Workers call it side by side.
	Watch func(index, offset int, state State)
}

// ErrNotFinite says that a model's samples overflowed.
var ErrNotFinite = errors.New("the samples are not finite; train again with a lower train.learning_rate, or start from less extreme noise")

// Draw returns a batch's samples in model space, and their classes if there are any.
func (s Sampler) Draw(b Batch, workers int) (x []plane.Point, class []int, err error) {
	x = make([]plane.Point, b.Count)
	if s.Class != nil {
		class = make([]int, b.Count)
	}
	parallel.Blocks(workers, b.Count, Block, func() func(from, to int) {
		d, noise, classes := s.Denoiser(), random.New(s.Seed, random.Sample), random.New(s.Seed, random.Class)
		return func(from, to int) {
			block := (b.First + from) / Block
			noise.At(0, block)
			classes.At(0, block)
			var own []int
			for i := from; i < to; i++ {
				if x[i] = noise.Normal(); b.Init != nil {
					x[i] = b.Init[i]
				}
				if class != nil {
					class[i], own = s.Class(classes), class[from:to]
				}
			}
			for index, state := range s.walk(d, x[from:to], own, block) {
				if b.Watch != nil {
					b.Watch(index, from, state)
				}
			}
		}
	})
	for _, p := range x {
		if !(p.Largest() < math.MaxFloat32) {
			return nil, nil, ErrNotFinite
		}
	}
	return x, class, nil
}
