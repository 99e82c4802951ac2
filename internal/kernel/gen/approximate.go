package main

import "math"

// Adding 1.5·2²³ rounds a float32 to a whole number, which then stands in its low bits.
// With 127 more, those bits are the exponent of that power of two. Likewise for a float64.
func rounder(m machine) vec { return m.constant(choose[float64](m, 3<<22+127, 3<<51+1023)) }

// nearestWhole returns the whole number nearest to a value, given that value plus rounder.
func nearestWhole(m machine, shifted vec) vec {
	whole := m.vector()
	m.do(sub, whole, shifted, rounder(m))
	return whole
}

// polynomial evaluates by Horner's rule, from the highest coefficient.
func polynomial(m machine, x vec, coefficients ...float64) vec {
	y := m.vector()
	m.mulAdd(y, x, m.constant(coefficients[0]), m.constant(coefficients[1]))
	for _, c := range coefficients[2:] {
		m.mulAdd(y, y, x, m.constant(c))
	}
	return y
}

// decay returns exp(−x) as power·above/below, with x held to a limit so that no denormal follows.
// A ratio takes fewer instructions than a polynomial, and SiLU divides anyway.
func decay(m machine, x vec, limit float64) (power, above, below vec) {
	power, above, below = m.vector(), m.vector(), m.vector()
	m.scope(func() {
		rest := m.vector()
		m.do(least, rest, x, m.constant(limit))
		m.do(most, rest, rest, m.constant(-limit))
		m.mulAdd(power, rest, m.constant(-math.Log2E), rounder(m))
		m.mulAdd(rest, nearestWhole(m, power), m.constant(math.Ln2), rest)
		m.toExponent(power, power)
		if !m.double() {
			// Padé's 12 and 6, moved to even out the error for |rest| ≤ ln 2/2. That is 5e-7.
			m.mulAdd(below, rest, rest, m.constant(12.0301203))
			m.mulAdd(above, rest, m.constant(-6.01502253), below)
			m.mulAdd(below, rest, m.constant(6.01502253), below)
			return
		}
		// Padé's ratio of quartics, within 3e-12.
		square := above
		m.do(mul, square, rest, rest)
		m.do(mul, rest, rest, polynomial(m, square, 20, 840))
		m.do(add, below, square, m.constant(180))
		m.mulAdd(below, below, square, m.constant(1680))
		m.do(sub, above, below, rest)
		m.do(add, below, below, rest)
	})
	return power, above, below
}

// decayed is decay as one number.
func decayed(m machine, x vec, limit float64) vec {
	power, above, below := decay(m, x, limit)
	m.do(mul, above, above, power)
	m.do(div, above, above, below)
	return above
}
