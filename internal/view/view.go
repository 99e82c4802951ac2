// Package view computes the numbers behind each kind of plot, and hands them over as figures.
package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"diffuse/internal/check"
	"diffuse/internal/config"
	"diffuse/internal/figure"
	"diffuse/internal/run"
)

// Request is what to draw. A zero setting takes the kind's own default.
type Request struct {
	Models   []*run.Model
	Points   int
	Times    []int // steps t, or training steps
	Animated bool
	Frames   int
	Cells    int // across a density
	Workers  int
}

// Trait is something that a kind of plot can do.
type Trait int

// The traits.
const (
	Compares Trait = 1 << iota // takes several models
	Animates
	HasNumbers // can be written as CSV
	Timed      // shows chosen times
	Counted    // shows a number of points
	Drawn      // depends on a class and a seed
	Denoises   // asks the denoiser
	Samples    // runs the sampler
	Gridded
)

// Kind is a kind of plot.
type Kind struct {
	Name, About string
	Traits      Trait
	draw        func(Request) ([]*figure.Figure, error)
}

const sampled = Counted | Drawn | Denoises | Samples

// Kinds lists the kinds, the default first.
var Kinds = []Kind{
	{"overview", "data, samples and the loss curve", sampled, still(overview)},
	{"samples", "samples over the data; several runs go side by side", sampled | Compares, still(samples)},
	{"forward", "the data dissolving into noise; a strip or a GIF", Counted | Drawn | Timed | Animates, forward},
	{"reverse", "x_t and the predicted x₀ along the sampler's path; a strip or a GIF", sampled | Timed | Animates, reverse},
	{"training", "samples at each snapshot (train.snapshots); a strip or a GIF", sampled | Timed | Animates, training},
	{"trajectories", "the paths of some samples from noise to data", sampled, still(trajectories)},
	{"predictions", "the predicted x₀, ε and v of the one network, as arrows", Drawn | Counted | Denoises | Timed, still(predictions)},
	{"field", "the learned score, beside the exact one", Drawn | Denoises | Timed, still(field)},
	{"density", "the model's exact density, beside the true one", Drawn | Denoises | HasNumbers | Gridded, still(density)},
	{"loss", "the training loss, raw and smoothed", Compares | HasNumbers, still(loss)},
	{"elbo", "each step's term of the ELBO, beside the exact denoiser's", Drawn | Counted | Denoises | Compares | HasNumbers, still(elbo)},
	{"schedule", "α, σ, γ and log SNR against t", Compares | HasNumbers, still(schedules)},
	{"weights", "the ELBO's weight on the error of x₀, beside each simple loss's", HasNumbers, still(weights)},
}

func still(draw func(Request) (*figure.Figure, error)) func(Request) ([]*figure.Figure, error) {
	return func(r Request) ([]*figure.Figure, error) {
		f, err := draw(r)
		return []*figure.Figure{f}, err
	}
}

// Choices lists the kinds by name, or those that have all the given traits.
func Choices(traits Trait) (choices check.Choices) {
	for _, k := range Kinds {
		if k.Can(traits) {
			choices = append(choices, check.Choice{Name: k.Name, About: k.About})
		}
	}
	return choices
}

// Find returns the kind of a name.
func Find(name string) (Kind, error) {
	if i := slices.Index(Choices(0).Names(), name); i >= 0 {
		return Kinds[i], nil
	}
	return Kind{}, check.OneOf("--kind", name, Choices(0).Names())
}

// Can reports whether the kind has the traits.
func (k Kind) Can(traits Trait) bool { return k.Traits&traits == traits }

// Draw returns one figure, or the frames of an animation.
func (k Kind) Draw(r Request) ([]*figure.Figure, error) {
	if r.Points*max(r.count(), len(r.Times), len(r.Models)) > 50_000_000 {
		return nil, check.Usagef("a figure is limited to 50 million points over its panels or frames; lower -n or --frames")
	}
	frames, err := k.draw(r)
	if err != nil {
		return nil, err
	}
	var titles []string
	for _, m := range r.Models {
		titles = append(titles, m.Title())
	}
	for _, f := range frames {
		f.Title = capital(k.Name) + ": " + SharedTitle(titles)
		noteStretch(f)
	}
	return frames, nil
}

func capital(word string) string {
	if word == "elbo" {
		return "ELBO"
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// SharedTitle keeps the parts that the titles of several runs share.
func SharedTitle(titles []string) string {
	shared := slices.DeleteFunc(strings.Split(titles[0], run.TitleDot), func(part string) bool {
		return slices.ContainsFunc(titles, func(title string) bool { return !slices.Contains(strings.Split(title, run.TitleDot), part) })
	})
	return cmp.Or(strings.Join(shared, run.TitleDot), "several runs")
}

// labels names each model by the settings in which it differs from the others.
func (r Request) labels() []string {
	configs := make([]config.Config, len(r.Models))
	for i, m := range r.Models {
		configs[i] = m.Config
		configs[i].Sample = m.Use.Options
		configs[i].Sample.Steps = new(m.Use.StepCount(m.Schedule.T()))
		configs[i].Schedule.Name, configs[i].Schedule.File, configs[i].Schedule.Timesteps = m.ScheduleName(), "", m.Schedule.T()
	}
	keys, labels := config.Differences(configs...), make([]string, len(configs))
	for i, m := range r.Models {
		var parts []string
		for _, key := range keys {
			if slices.Contains([]string{"data.name", "data.file", "data.mixture", "data.where"}, key) {
				parts = append(parts, m.Data.Name)
			} else {
				parts = append(parts, Setting(key, configs[i].Value(key)))
			}
		}
		if slices.ContainsFunc(r.Models, func(other *run.Model) bool { return other.Use.Exact != m.Use.Exact }) {
			parts = append(parts, fmt.Sprint("exact=", m.Use.Exact))
		}
		if m.Use.Class != nil && len(r.Models) > 1 {
			parts = append(parts, "class="+*m.Use.Class)
		}
		labels[i] = strings.Join(slices.Compact(parts), ", ")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) < len(labels) {
		for i, m := range r.Models {
			labels[i] = strings.TrimSuffix(m.Dir+", "+labels[i], ", ")
		}
	}
	return labels
}

// Setting is a key and its value, as short as stays clear.
func Setting(key, value string) string {
	block, name, _ := strings.Cut(key, ".")
	switch name {
	case "", "name":
		name = block
	case "file":
		name, value = block, filepath.Base(value)
	case "steps", "eta":
		name = key
	}
	return name + "=" + value
}

func noteStretch(f *figure.Figure) {
	if slices.ContainsFunc(f.Panels, func(p figure.Panel) bool { return p.Plane != nil && p.Plane.Stretch != 1 }) {
		f.Caption = append(slices.Clip(f.Caption), "The axes have scales of their own, since their ranges are far apart.")
	}
}
