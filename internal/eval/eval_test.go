package eval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"diffuse/internal/data"
	"diffuse/internal/mixture"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

// farMixture is uneven, correlated and far from the origin.
var farMixture = data.Options{Normalize: true, Mixture: []data.Gaussian{
	{Weight: new(3.0), Mean: &[2]float64{1000, -500}, Cov: &[2][2]float64{{9, 4}, {4, 4}}},
	{Mean: &[2]float64{1020, -504}, Cov: &[2][2]float64{{4, -1}, {-1, 1}}},
}}

func exactJob(t *testing.T, o data.Options, file *data.File, name string, eta float64, n int) Job {
	d, err := data.New(o, file, 0)
	if err != nil {
		t.Fatal(err)
	}
	options := schedule.Defaults()
	options.Name, options.Eta = name, eta
	s, _ := options.Build(nil)
	truth, _ := d.Mixture(data.MaxExact)
	return Job{Data: d, Schedule: s, Truth: truth, Denoiser: mixture.NewExact(truth).Denoiser, N: n, Workers: 2}
}

func likelihoods(t *testing.T, j Job) func(Key) float64 {
	r, err := j.Likelihoods()
	if err != nil {
		t.Fatal(err)
	}
	return func(key Key) float64 { return r.Measures[key].Number() }
}

func TestStandardNormalHasItsClosedForms(t *testing.T) {
	for _, eta := range []float64{0.5, 1} {
		j := exactJob(t, data.Options{Name: "gaussian"}, nil, "cosine", eta, 3000)
		x0, _ := j.Data.Draws(j.N, random.New(1, random.Data))
		first, last := j.Schedule.Levels[1], j.Schedule.Levels[1000]
		nelbo := -2*math.Log(last.Sigma) + math.Log(2*math.Pi/first.SNR())
		for _, l := range j.Schedule.Levels[1:] {
			want := j.Schedule.Omega(l.T) * 2 * l.Sigma * l.Sigma
			nelbo += want
			mean, std := stat.MeanStdDev(Errors(j.Denoiser(), x0[:500], l, random.New(l.T, random.ELBO)), nil)
			if omega := j.Schedule.Omega(l.T); math.Abs(omega*mean-want) > 5*omega*std/math.Sqrt(500) {
				t.Errorf("L_%d is %g, want %g", l.T, omega*mean, want)
			}
		}
		got := likelihoods(t, j)
		if !(math.Abs(got(NLLMean)-2.8379) < 5*got(NLLStderr) && math.Abs(got(NELBO)-nelbo) < 5*got(NELBOStderr)) {
			t.Errorf("η %g: nll %g and nelbo %g, want 2.8379 and %g", eta, got(NLLMean), got(NELBO), nelbo)
		}
		if math.Abs(got(Prior)+got(Diffusion)+got(Reconstruction)-got(NELBO)) > 1e-9 || got(NELBOExact) != got(NELBO) {
			t.Error("the terms do not add up, or the exact denoiser got other draws")
		}
	}
}

func TestTheExactDenoiserHasNoKLOnAnySchedule(t *testing.T) {
	// The components hardly overlap, so the entropy is that of the weights plus the mean of their own.
	entropy := -0.75*math.Log(0.75) - 0.25*math.Log(0.25) + math.Log(2*math.Pi*math.E) + 0.75*math.Log(20)/2 + 0.25*math.Log(3)/2
	for _, name := range schedule.Names.Names() {
		for _, eta := range []float64{0.5, 1} {
			got := likelihoods(t, exactJob(t, farMixture, nil, name, eta, 1000))
			if !(math.Abs(got(KL)) < 0.01 && got(NELBO) >= got(Entropy)-3*got(NELBOStderr) && math.Abs(got(Entropy)-entropy) < 4*got(NLLStderr)) {
				t.Errorf("%s, η %g: kl %g, nelbo %g, entropy %g (want %g)", name, eta, got(KL), got(NELBO), got(Entropy), entropy)
			}
		}
	}
}

func TestTheODEGivesEachPointsDensity(t *testing.T) {
	j := exactJob(t, data.Options{Name: "8gaussians", Normalize: true}, nil, "cosine", 1, 1)
	x0, _ := j.Data.Draws(200, random.New(1, random.Data))
	x0, want := plane.Map(x0, j.Data.Units.ToModel), make([]float64, len(x0))
	mixture.NewExact(j.Truth).LogDensity(want, x0, schedule.Clean)
	for i, nll := range NLL(j.Denoiser, j.Schedule, x0, schedule.FromRatio(1e-4), 2) {
		if !(math.Abs(nll+want[i]) < 0.02) {
			t.Fatalf("−log p is %g, want %g", nll, -want[i])
		}
	}
}

func TestStandardErrorsMatchTheSpreadOverSeeds(t *testing.T) {
	j, values := exactJob(t, farMixture, nil, "shifted-cosine", 1, 300), map[Key][]float64{}
	for j.Seed = range 20 {
		got := likelihoods(t, j)
		for _, key := range []Key{NELBO, NELBOStderr, NLLMean, NLLStderr} {
			values[key] = append(values[key], got(key))
		}
	}
	for _, key := range []Key{NELBO, NLLMean} {
		if ratio := stat.StdDev(values[key], nil) / stat.Mean(values[key+1], nil); !(0.5 <= ratio && ratio <= 1.6) {
			t.Errorf("%s spreads %.2f times its standard error", key, ratio)
		}
	}
}

func normals(seed, n int, shift float64) []plane.Point {
	stream := random.New(seed, random.Data)
	return plane.Map(make([]plane.Point, n), func(plane.Point) plane.Point { return stream.Normal().Add(plane.XY(shift, 0)) })
}

// distancesTo sorts the other points by brute force.
func distancesTo(p plane.Point, points []plane.Point) []neighbour {
	var found []neighbour
	for id, q := range points {
		if q != p {
			found = append(found, neighbour{id, p.Sub(q).Square()})
		}
	}
	slices.SortFunc(found, func(a, b neighbour) int { return int(math.Copysign(1, a.distance2-b.distance2)) })
	return found
}

func TestNeighbourMeasuresMatchBruteForce(t *testing.T) {
	a, b := normals(1, 300, 0), normals(2, 300, 1.5)
	right, covered, radii := 0.0, 0.0, []float64(nil)
	for i, p := range slices.Concat(a, b) {
		votes := len(slices.DeleteFunc(distancesTo(p, slices.Concat(a, b))[:31], func(n neighbour) bool { return n.id < 300 }))
		if (votes > 15) == (i >= 300) {
			right++
		}
	}
	for _, p := range a {
		radii = append(radii, distancesTo(p, a)[2].distance2)
	}
	for _, p := range b {
		if slices.ContainsFunc(distancesTo(p, a), func(n neighbour) bool { return n.distance2 <= radii[n.id] }) {
			covered++
		}
	}
	if c2st(a, b) != right/600 || coverage(b, a) != covered/300 {
		t.Errorf("c2st %g and coverage %g, want %g and %g", c2st(a, b), coverage(b, a), right/600, covered/300)
	}
}

func TestSlicedDistanceOfAShift(t *testing.T) {
	if got := slicedW2(normals(1, 500, 0), normals(1, 500, 3)); math.Abs(got-3/math.Sqrt2) > 1e-9 {
		t.Error(got)
	}
}

func TestTiesFavourNeitherSide(t *testing.T) {
	same := make([]plane.Point, 20_000)
	if got := c2st(same, same); math.Abs(got-0.5) > 0.02 {
		t.Error(got)
	}
}

func TestTablesAreScoredFairlyOrNotAtAll(t *testing.T) {
	rows := normals(1, 400, 0)
	for name, c := range map[string]struct {
		options    data.Options
		rows, file []plane.Point
		data       string
		points     int
		null       Key
		why, note  string
	}{
		"bare":     {rows: rows, data: "training", points: 400, null: Entropy, why: "no density"},
		"jittered": {options: data.Options{Jitter: 0.1}, rows: rows, data: "training", points: 500, null: -1},
		"held out": {options: data.Options{Jitter: 0.1, Holdout: 0.5}, rows: rows, data: "holdout", points: 200, null: KL, why: "training rows only"},
		"few":      {rows: rows[:60], data: "training", points: 60, null: C2STFloor, why: "too few"},
		"repeated": {rows: slices.Repeat(rows[:100], 4), data: "training", points: 400, null: C2ST, why: "repeat"},
		"seen":     {rows: rows[:300], file: rows[200:], data: "file", points: 200, null: NELBOExact, why: "training rows", note: "100 of the 200"},
	} {
		c.options.File = "rows.csv"
		j := exactJob(t, c.options, &data.File{Points: c.rows}, "linear", 1, 500)
		j.File, j.Denoiser = c.file, mixture.NewExact(mixture.Mixture{{Weight: 1, Cov: mixture.Round(1)}}).Denoiser
		r, _ := j.Likelihoods()
		j.Compare(&r, normals(2, 500, 0))
		if r.Data != c.data || r.Points != c.points || !strings.Contains(strings.Join(r.Notes, ""), c.note) {
			t.Errorf("%s: scored %d points of %s, with the notes %v", name, r.Points, r.Data, r.Notes)
		}
		if c.null >= 0 && !strings.Contains(r.Measures[c.null].Why, c.why) || c.null < 0 && strings.Contains(string(r.JSON()), "null") {
			t.Errorf("%s: %+v", name, r.Measures)
		}
		if score := r.Measures[C2ST].Number(); math.Abs(score-0.5) > 0.12 {
			t.Errorf("%s: samples of the same distribution score %g", name, score)
		}
	}
}
