package train

import (
	"math"

	"diffuse/internal/kernel"
)

// Adam (Kingma and Ba 2015) with decoupled weight decay, and the gradient's norm clipped.
const (
	beta1, beta2 = 0.9, 0.99
	epsilon      = 1e-8
	maxNorm      = 1
	warmUpSteps  = 100
)

// Rate is the learning rate of a step, from 1: a linear warm-up, then a linear decay.
func (o Options) Rate(step int) float64 {
	warmUp := min(warmUpSteps, (o.Steps+9)/10)
	return o.LearningRate * min(float64(step)/float64(warmUp), float64(o.Steps-step+1)/float64(o.Steps-warmUp+1))
}

// averageDecay warms the EMA up, so that a short run's average forgets the initial weights.
func (o Options) averageDecay(step int) float64 {
	return min(o.EMA, math.Pow(1-1/float64(step), 20))
}

func (o Options) rates(step int, norm float64) kernel.Rates {
	rate := o.Rate(step)
	meanBias, rootBias := 1-math.Pow(beta1, float64(step)), math.Sqrt(1-math.Pow(beta2, float64(step)))
	return kernel.Rates{
		kernel.GradientScale: float32(maxNorm / max(norm, maxNorm)),
		kernel.MeanRate:      1 - beta1,
		kernel.SquareRate:    1 - beta2,
		kernel.StepSize:      float32(-rate * rootBias / meanBias),
		kernel.Epsilon:       float32(epsilon * rootBias),
		kernel.Shrink:        float32(1 - rate*o.WeightDecay),
		kernel.AverageRate:   float32(1 - o.averageDecay(step)),
	}
}
