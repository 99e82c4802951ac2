package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

// Key names a measure.
type Key int

// The measures, in the order of their output. A sweep's folder keeps them in this order, so a new one goes last.
const (
	NELBO Key = iota
	NELBOStderr
	Prior
	Diffusion
	Reconstruction
	NELBOExact
	NLLMean
	NLLStderr
	Entropy
	KL
	KLStderr
	C2ST
	C2STFloor
	SlicedW2
	SlicedW2Floor
	Precision
	PrecisionFloor
	Recall
	RecallFloor
	KeyCount
)

// KeyNames are the measures' names in JSON and CSV.
var KeyNames = strings.Fields(`nelbo nelbo_stderr prior diffusion reconstruction nelbo_exact nll nll_stderr entropy kl kl_stderr
	c2st c2st_floor sliced_w2 sliced_w2_floor precision precision_floor recall recall_floor`)

func (k Key) String() string { return KeyNames[k] }

// Measure is a number, or the reason that there is none.
type Measure struct {
	Value float64 `json:",omitempty"`
	Why   string  `json:",omitempty"`
}

// Number returns the value, or NaN.
func (m Measure) Number() float64 {
	if m.Why != "" {
		return math.NaN()
	}
	return m.Value
}

// Report is the outcome of an evaluation.
type Report struct {
	Data                            string // fresh, holdout, file or training
	Points, ODEPoints, SamplePoints int
	Notes                           []string
	Measures                        [KeyCount]Measure
}

func (r *Report) set(key Key, value float64) {
	if r.Measures[key] = (Measure{Value: value}); value-value != 0 {
		r.Measures[key] = Measure{Why: "infinite: some point has no density"}
	}
}

func (r *Report) null(why error, keys ...Key) {
	for _, key := range keys {
		r.Measures[key] = Measure{Why: why.Error()}
	}
}

// setMean sets a key to the mean of values plus an offset, and the next key to its standard error.
func (r *Report) setMean(key Key, values []float64, offset float64) {
	mean, std := stat.MeanStdDev(values, nil)
	r.set(key, mean+offset)
	r.set(key+1, stat.StdErr(std, float64(len(values))))
	if len(values) == 1 {
		r.Measures[key+1] = Measure{Why: "one point has no spread"}
	}
}

// JSON returns one object, with null for a measure that does not apply.
func (r *Report) JSON() []byte {
	text := fmt.Appendf(nil, "{\n  \"data\": %q,\n  \"points\": %d", r.Data, r.Points)
	for key, m := range r.Measures {
		value := []byte("null")
		if m.Why == "" {
			value, _ = json.Marshal(m.Value)
		}
		text = fmt.Appendf(text, ",\n  %q: %s", KeyNames[key], value)
	}
	return append(text, "\n}\n"...)
}

// Table writes the measures for a reader, grouped by what they describe. sampler names the source of the samples.
func (r *Report) Table(out io.Writer, sampler string) error {
	var text bytes.Buffer
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(indent string, key Key, beside, meaning string) {
		m, extra := r.Measures[key], ""
		if m.Why != "" {
			fmt.Fprintf(w, "%s%s\tnull\t\t%s\n", indent, key, m.Why)
			return
		}
		if beside != "" {
			if next := r.Measures[key+1]; next.Why == "" {
				extra = beside + " " + Format(next.Value, m.Value)
			} else {
				extra, meaning = beside+" null", meaning+" (null: "+next.Why+")"
			}
		}
		fmt.Fprintf(w, "%s%s\t%s\t%s\t%s\n", indent, key, Format(m.Value, m.Value), extra, meaning)
	}
	fmt.Fprintf(w, "Scored on %s. Likelihoods are in nats a point, in the data's units.\n", map[string]string{
		"fresh": "fresh draws of the data", "holdout": "held-out rows", "file": "the points of --data",
		"training": "the training rows, which the model has seen",
	}[r.Data])
	fmt.Fprintf(w, "\nThe T-step chain (%d points)\n", r.Points)
	row("  ", NELBO, "±", "−ELBO, a bound on the chain's NLL; lower is better")
	if r.Measures[NELBO].Why == "" {
		row("    ", Prior, "", "how far x_T is from pure noise")
		row("    ", Diffusion, "", "the KL of the steps from T to 1")
		row("    ", Reconstruction, "", "the last step, from x_1 to the data")
	}
	row("  ", NELBOExact, "", "the exact denoiser's, on the same draws: the best this schedule allows")
	fmt.Fprintf(w, "\nThe ODE (%d points)\n", r.ODEPoints)
	row("  ", NLLMean, "±", "negative log-likelihood; lower is better")
	row("  ", Entropy, "", "the data's own NLL: the least that nll can be")
	row("  ", KL, "±", "nll − entropy, the distance from the truth; 0 is perfect")
	fmt.Fprintf(w, "\nThe samples (%d of %s); a floor is what real points score\n", r.SamplePoints, sampler)
	row("  ", C2ST, "floor", "how often a classifier tells sample from real; 0.5 is perfect, 1 is worst")
	row("  ", SlicedW2, "floor", "how far the samples must move to match; lower is better")
	row("  ", Precision, "floor", "share of samples that lie on the data; higher is better")
	row("  ", Recall, "floor", "share of the data that the samples cover; higher is better")
	_ = w.Flush()
	_, err := out.Write(text.Bytes())
	return err
}

// Format rounds a value for reading, in the way that suits the measure it goes with.
func Format(value, measure float64) string {
	if size := math.Abs(measure); size != 0 && size < 1e-4 || size >= 1e5 {
		return fmt.Sprintf("%.1e", value)
	}
	return fmt.Sprintf("%.4f", value)
}
