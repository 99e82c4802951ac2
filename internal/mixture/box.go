package mixture

import "math"

// interval is one axis of a box under noise: x = α·(u + j) + σ·ε, with u uniform on ±half and j ~ N(0, variance).
// It returns log q(x) and E[u + j | x].
func interval(x, half, variance, alpha, sigma float64) (logDensity, mean float64) {
	noise := alpha*alpha*variance + sigma*sigma
	std, reach := math.Sqrt(noise), alpha*half
	switch {
	case noise == 0 && math.Abs(x) > half:
		return math.Inf(-1), math.Copysign(half, x)
	case noise == 0:
		return -math.Log(2 * half), x
	case reach*(std+math.Abs(x)) < 1e-4*noise:
		// So narrow a box would lose its digits below, and is a Gaussian of the same variance.
		noise += reach * reach / 3
		return -x*x/(2*noise) - math.Log(2*math.Pi*noise)/2, alpha * (variance + half*half/3) * x / noise
	}
	logMass, inset := truncated((math.Abs(x)-reach)/std, 2*reach/std)
	u := math.Copysign(1, x) * (half - inset*std/alpha)
	return logMass - math.Log(2*reach), u + alpha*variance*(x-alpha*u)/noise
}

// truncated returns the log of the standard normal's mass on [a, a + width], and how far past a its mean lies there.
// The interval's middle is not negative.
func truncated(a, width float64) (logMass, inset float64) {
	b := a + width
	if a < 5 {
		mass := (math.Erfc(a/math.Sqrt2) - math.Erfc(b/math.Sqrt2)) / 2
		return math.Log(mass), (math.Exp(-a*a/2)-math.Exp(-b*b/2))/math.Sqrt(2*math.Pi)/mass - a
	}
	// In the tail, both moments are taken relative to the density at a, which alone would underflow.
	fall := math.Exp(-width * (a + b) / 2)
	excessA, excessB := tailExcess(a), tailExcess(b)
	tailA, tailB := 1/(a+excessA), fall/(b+excessB)
	return math.Log(tailA-tailB) - a*a/2 - math.Log(2*math.Pi)/2, (tailA*excessA - tailB*(excessB+width)) / (tailA - tailB)
}

// tailExcess is E[z − a | z > a] for a ≥ 5, by Laplace's continued fraction.
func tailExcess(a float64) float64 {
	excess := 0.0
	for k := 4 + math.Floor(100/a); k >= 1; k-- {
		excess = k / (a + excess)
	}
	return excess
}
