package mixture

import (
	"math"

	"diffuse/internal/plane"
)

// negligible is how far below the largest term, in nats, a term is left out of a sum. It is 1e-11 of it.
const negligible = 25

// term is a point of the weight mass·exp(logWeight). Its mass is 1 or more.
type term struct {
	logWeight, mass float64
	point           plane.Point
}

// weightedMean sums terms relative to the largest so far, so that nothing underflows.
type weightedMean struct {
	top, mass float64
	moment    plane.Point
}

func (w *weightedMean) add(terms []term) {
	top, mass, moment := w.top, w.mass, w.moment
	for i := range terms {
		switch below := top - terms[i].logWeight; {
		case below < 0:
			shrink := 0.0
			if -below < negligible {
				shrink = decay(-below)
			}
			top, mass, moment = terms[i].logWeight, shrink*mass+terms[i].mass, plane.Mix(shrink, moment, terms[i].mass, terms[i].point)
		case below < negligible:
			weight := terms[i].mass * decay(below)
			mass, moment = mass+weight, plane.Mix(1, moment, weight, terms[i].point)
		}
	}
	*w = weightedMean{top, mass, moment}
}

const decaySteps = 128 // in each nat

var decays = func() (table [negligible * decaySteps]float64) {
	for i := range table {
		table[i] = math.Exp(-(float64(i) + 0.5) / decaySteps)
	}
	return table
}()

// decay is exp(−x) for x from 0 to negligible, within 1e-11. With math.Exp, exact answers would take three times as long.
func decay(x float64) float64 {
	i := int(x * decaySteps)
	r := (float64(i)+0.5)/decaySteps - x
	return decays[i] * (1 + r + r*r*(0.5+r*(1.0/6)))
}
