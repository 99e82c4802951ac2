package model

import (
	"sync"

	"diffuse/internal/denoise"
	"diffuse/internal/kernel"
	"diffuse/internal/objective"
	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

// block is the number of points that go through the network together: few enough to stay in the cache.
const block = 64

// Denoiser returns the network, trained to predict p on the schedule s, as a denoiser.
func (n *Network) Denoiser(weights []float32, p objective.Parameterization, s *schedule.Schedule) denoise.Maker {
	// Fixed weights are worth transposing, since the forward pass then reads them in order.
	transposed := sync.OnceValue(func() []kernel.Matrix {
		matrices := n.matrices(weights)
		for i, w := range matrices {
			matrices[i] = w.Corner(w.Rows, n.Layers[i].Outputs).T().Packed()
		}
		return matrices
	})
	return func() denoise.Denoiser {
		m := n.newMLP(transposed(), block)
		for _, layer := range m.layers {
			layer.transposed = true
		}
		forward, y := compile(m.graph), m.layers[n.Depth].out
		return denoise.Func(func(dst, x []plane.Point, class []int, at schedule.Level) {
			clock := NewClock(at)
			for i := range block {
				m.input.setClock(i, &clock)
			}
			a, b := n.Output(p).At(at, s).Solve()
			m.input.setClasses(nil)
			for from := 0; from < len(x); from += block {
				points := x[from:min(from+block, len(x))]
				for i, point := range points {
					m.input.setPoint(i, point)
				}
				if class != nil {
					m.input.setClasses(class[from:][:len(points)])
				}
				m.input.computeWaves()
				forward.run()
				for i, point := range points {
					dst[from+i] = plane.Mix(a, plane.XY(float64(y.Data[i]), float64(y.Data[block+i])), b, point)
				}
			}
		})
	}
}
