// Package denoise is the one contract between models and everything that uses them.
//
// The network under any parameterization is a Denoiser, and so is a dataset's exact answer.
// Samplers, measures and figures know nothing else, so each can be tested against a closed form.
package denoise

import (
	"slices"

	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

// NoClass is the class of a point that is to be denoised without one.
const NoClass = -1

// Denoiser predicts the clean point. It may keep buffers, so it serves one worker.
type Denoiser interface {
	// Denoise writes x̂₀ for each x to dst. class has an entry for each x, or is nil for no class at all.
	Denoise(dst, x []plane.Point, class []int, at schedule.Level)
}

// Maker makes a Denoiser for each worker.
type Maker func() Denoiser

// Func is a function as a Denoiser.
type Func func(dst, x []plane.Point, class []int, at schedule.Level)

// Denoise calls f.
func (f Func) Denoise(dst, x []plane.Point, class []int, at schedule.Level) { f(dst, x, class, at) }

// ClassOf returns entry i of a list of classes that may be nil.
func ClassOf(class []int, i int) int {
	if class == nil {
		return NoClass
	}
	return class[i]
}

// Guided is classifier-free guidance (Ho and Salimans 2022): it goes from the prediction
// without a class towards the one with it, and past it for a strength above 1.
func (m Maker) Guided(strength float64) Maker {
	if strength == 1 {
		return m
	}
	return func() Denoiser {
		inner := m()
		var free []plane.Point
		return Func(func(dst, x []plane.Point, class []int, at schedule.Level) {
			inner.Denoise(dst, x, class, at)
			if class == nil {
				return
			}
			free = slices.Grow(free[:0], len(x))[:len(x)]
			inner.Denoise(free, x, nil, at)
			for i := range x {
				dst[i] = plane.Mix(1-strength, free[i], strength, dst[i])
			}
		})
	}
}

// Clipped keeps x̂₀ in a box, so that an error that the conversion magnifies cannot throw a sample away.
func (m Maker) Clipped(box plane.Box) Maker {
	return func() Denoiser {
		inner := m()
		return Func(func(dst, x []plane.Point, class []int, at schedule.Level) {
			inner.Denoise(dst, x, class, at)
			for i := range x {
				dst[i] = box.Clamp(dst[i])
			}
		})
	}
}

// Given denoises every point as one class, whatever class it is asked for.
func (m Maker) Given(class int) Maker {
	return func() Denoiser {
		inner := m()
		var same []int
		return Func(func(dst, x []plane.Point, _ []int, at schedule.Level) {
			for len(same) < len(x) {
				same = append(same, class)
			}
			inner.Denoise(dst, x, same[:len(x)], at)
		})
	}
}
