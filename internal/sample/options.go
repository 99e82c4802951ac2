package sample

import (
	"cmp"
	"fmt"

	"diffuse/internal/check"
)

// Options is the config's sample block.
type Options struct {
	Sampler  string   `yaml:"sampler"`
	Steps    *int     `yaml:"steps"`
	Eta      *float64 `yaml:"eta"`
	Guidance float64  `yaml:"guidance"`
}

// Defaults returns the default options.
func Defaults() Options { return Options{Sampler: "dpmpp", Guidance: 1} }

// Samplers lists the samplers.
var Samplers = check.Choices{
	{Name: "dpmpp", About: "DPM-Solver++ 2M: second order at one network call a step (Lu et al. 2022)"},
	{Name: "ddpm", About: "the ancestral sampler, eta 1 (Ho et al. 2020)"},
	{Name: "ddim", About: "the deterministic sampler, eta 0 (Song et al. 2021)"},
	{Name: "heun", About: "second order at two network calls a step, deterministic"},
}

// Check returns the first problem on a schedule of so many steps.
func (o Options) Check(timesteps int) error {
	steps := o.StepCount(timesteps)
	return cmp.Or(
		check.OneOf("sample.sampler", o.Sampler, Samplers.Names()),
		check.That(steps >= 1, "sample.steps", "%d is out of range; use 1 or more", steps),
		check.Apart(steps > timesteps, fmt.Sprintf("%d steps are more than the schedule has; use %d or fewer", steps, timesteps), "sample.steps", "schedule.file", "schedule.timesteps"),
		check.Within("sample.eta", *cmp.Or(o.Eta, new(0.0)), 0, 1),
		check.Within("sample.guidance", o.Guidance, -100, 100),
	)
}

// StepCount is the number of steps on a schedule of so many.
func (o Options) StepCount(timesteps int) int { return *cmp.Or(o.Steps, new(min(100, timesteps))) }

// Noise is the η that the sampler uses.
func (o Options) Noise() float64 {
	switch {
	case o.Sampler == "heun", o.Sampler == "ddim" && o.Eta == nil:
		return 0
	case o.Eta == nil:
		return 1
	}
	return *o.Eta
}
