// Package objective says what the network predicts, and how its errors are weighed.
//
// Every loss is a weight on ‖x₀ − x̂₀‖² at each t. Every parameterization is two numbers,
// from which its target, its x̂₀ and its form of that weight follow.
package objective

import (
	"diffuse/internal/check"
	"diffuse/internal/plane"
	"diffuse/internal/schedule"
)

// Parameterization is what a network predicts.
type Parameterization string

// The parameterizations.
const (
	X0   Parameterization = "x0"
	Eps  Parameterization = "eps"
	V    Parameterization = "v"
	Flow Parameterization = "flow"
	Mean Parameterization = "mean"
)

// Parameterizations lists them.
var Parameterizations = check.Choices{
	{Name: string(X0), About: "the clean point"},
	{Name: string(Eps), About: "the noise (Ho et al. 2020)"},
	{Name: string(V), About: "α·ε − σ·x₀ (Salimans and Ho 2022)"},
	{Name: string(Flow), About: "ε − x₀, the rectified-flow velocity"},
	{Name: string(Mean), About: "the mean of the reverse step; a warning, not a recommendation"},
}

// Target is P·x₀ + Q·ε at one level.
type Target struct {
	P, Q float64
	schedule.Level
}

// At returns the target at a level. Only Mean needs the level to be a step of the schedule.
func (p Parameterization) At(l schedule.Level, s *schedule.Schedule) Target {
	switch p {
	case X0:
		return Target{1, 0, l}
	case Eps:
		return Target{0, 1, l}
	case Flow:
		return Target{-1, 1, l}
	case Mean:
		step := s.Step(l.T)
		return Target{step.A + step.B*l.Alpha, step.B * l.Sigma, l}
	default:
		return Target{-l.Sigma, l.Alpha, l}
	}
}

// Of is what the network should give for x₀ and ε.
func (t Target) Of(x0, eps plane.Point) plane.Point { return plane.Mix(t.P, x0, t.Q, eps) }

// determinant is D, that of the map from (x₀, ε) to (target, x_t).
func (t Target) determinant() float64 { return t.P*t.Sigma - t.Q*t.Alpha }

// Solve returns a and b such that an output y means x̂₀ = a·y + b·x_t.
func (t Target) Solve() (a, b float64) { return t.Sigma / t.determinant(), -t.Q / t.determinant() }

// Gain is ‖x₀ − x̂₀‖² over ‖target − y‖². It turns a weight on the first into a weight on the second.
func (t Target) Gain() float64 {
	a, _ := t.Solve()
	return a * a
}
