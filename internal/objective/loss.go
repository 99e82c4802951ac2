package objective

import (
	"cmp"
	"strings"

	"gonum.org/v1/gonum/floats"

	"diffuse/internal/check"
	"diffuse/internal/schedule"
)

// Options is the config's objective block.
type Options struct {
	Parameterization Parameterization `yaml:"parameterization"`
	Loss             string           `yaml:"loss"`
	TimeSampling     string           `yaml:"time_sampling"`
	SNRCap           float64          `yaml:"snr_cap"`
}

// Defaults returns the default options.
func Defaults() Options {
	return Options{Parameterization: V, Loss: "simple", TimeSampling: "auto", SNRCap: 5}
}

// Losses lists the losses.
var Losses = check.Choices{
	{Name: "simple", About: "the plain squared error of what the network predicts"},
	{Name: "elbo", About: "the variational bound, the same for every parameterization"},
	{Name: "min-snr", About: "weighs the error of x₀ by min(SNR, snr_cap) (Hang et al. 2023)"},
	{Name: "simple-x0", About: "the simple loss of x0, whatever the network predicts"},
	{Name: "simple-eps", About: "the simple loss of eps, whatever the network predicts"},
	{Name: "simple-v", About: "the simple loss of v, whatever the network predicts"},
	{Name: "table", About: "weighs the error of x₀ by the column weight of schedule.file"},
}

// TimeSamplings are the ways to draw t.
var TimeSamplings = []string{"auto", "uniform", "table"}

// Check returns the first problem of the options alone.
func (o Options) Check() error {
	return cmp.Or(
		check.OneOf("objective.parameterization", string(o.Parameterization), Parameterizations.Names()),
		check.OneOf("objective.loss", o.Loss, Losses.Names()),
		check.OneOf("objective.time_sampling", o.TimeSampling, TimeSamplings),
		check.Within("objective.snr_cap", o.SNRCap, 1e-12, 1e12),
	)
}

// CheckOn returns the first reason that the objective cannot be trained on a schedule.
func (o Options) CheckOn(s *schedule.Schedule) error {
	if err := cmp.Or(
		check.Apart(o.Loss == "elbo" && s.Eta == 0,
			"the ELBO is infinite at eta 0; raise schedule.eta, or take a simple loss", "objective.loss", "schedule.eta"),
		check.Apart(o.Parameterization == Eps && s.Levels[s.T()].Alpha == 0,
			"eps says nothing of x0 at zero terminal SNR; predict v or x0",
			"objective.parameterization", "schedule.zero_terminal_snr", "schedule.file"),
		check.Apart(o.Loss == "table" && s.Weight == nil,
			"table needs a schedule.file with a column weight", "objective.loss", "schedule.file"),
		check.Apart(o.TimeSampling == "table" && s.Chance == nil,
			"table needs a schedule.file with a column chance", "objective.time_sampling", "schedule.file"),
	); err != nil {
		return err
	}
	weighed := false
	for t := 1; t <= s.T(); t++ {
		weight := o.Weight(s, t)
		weighed = weighed || weight > 0
		if o.TimeSampling == "table" && s.Chance[t] == 0 && weight > 0 {
			return check.That(false, "objective.time_sampling", "chance is 0 at t = %d, which would drop that term from the loss; make it positive", t)
		}
	}
	return check.Apart(!weighed, "this loss weighs every step of this schedule by 0", "objective.loss", "schedule.file")
}

// Weight is the loss's weight on ‖x₀ − x̂₀‖² at step t.
func (o Options) Weight(s *schedule.Schedule, t int) float64 {
	level := s.Levels[t]
	switch o.Loss {
	case "elbo":
		return s.Omega(t)
	case "min-snr":
		return min(level.SNR(), o.SNRCap)
	case "table":
		return s.Weight[t]
	case "simple":
		return 1 / o.Parameterization.At(level, s).Gain()
	default:
		return 1 / Parameterization(strings.TrimPrefix(o.Loss, "simple-")).At(level, s).Gain()
	}
}

// overSteps returns f(t) for t = 0..T, with 0 at t = 0, scaled to a sum of 1.
func overSteps(s *schedule.Schedule, f func(t int) float64) []float64 {
	shares := make([]float64, s.T()+1)
	for t := 1; t <= s.T(); t++ {
		shares[t] = f(t)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// ELBOChance is a good way to draw t for the ELBO: half uniform, and half in proportion to
// ω_t·σ_t², which is L_t for Gaussian data.
func ELBOChance(s *schedule.Schedule) []float64 {
	gaussian := overSteps(s, func(t int) float64 { return s.Omega(t) * s.Levels[t].Sigma * s.Levels[t].Sigma })
	return overSteps(s, func(t int) float64 { return gaussian[t] + 1/float64(s.T()) })
}

// Plan is what training does at each t = 0..T.
type Plan struct {
	Chance []float64 // of drawing t
	Weight []float64 // on the network's squared error when t is drawn; its expectation is 1
	Target []Target
}

// Plan returns the plan for a network whose own output is the given parameterization.
// The weight is divided by the chance, so the way to draw t changes the variance and never the loss.
func (o Options) Plan(s *schedule.Schedule, output Parameterization) Plan {
	plan := Plan{Target: make([]Target, s.T()+1)}
	for t := 1; t <= s.T(); t++ {
		plan.Target[t] = output.At(s.Levels[t], s)
	}
	switch {
	case o.TimeSampling == "table":
		plan.Chance = overSteps(s, func(t int) float64 { return s.Chance[t] })
	case o.TimeSampling == "auto" && o.Loss == "elbo":
		plan.Chance = ELBOChance(s)
	default:
		plan.Chance = overSteps(s, func(int) float64 { return 1 })
	}
	plan.Weight = overSteps(s, func(t int) float64 { return o.Weight(s, t) * plan.Target[t].Gain() })
	for t, chance := range plan.Chance {
		if chance > 0 {
			plan.Weight[t] /= chance
		}
	}
	return plan
}
