package mixture

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"diffuse/internal/denoise"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

var uneven = Mixture{
	{Weight: 3, Mean: plane.XY(1, -0.5), Cov: Cov{0.3, 0.15, 0.2}},
	{Weight: 1, Mean: plane.XY(-1, 1), Half: plane.XY(0.5, 1), Class: 1},
	{Weight: 2, Mean: plane.XY(-0.5, -1), Half: plane.XY(1, 0.25), Cov: Cov{XX: 0.04, YY: 0.09}, Class: 1},
}

func answer(m Mixture, x plane.Point, class int, l schedule.Level) (logDensity float64, x0 plane.Point) {
	e, logs, dst := NewExact(m), make([]float64, 1), make([]plane.Point, 1)
	e.LogDensity(logs, []plane.Point{x}, l)
	e.Denoiser().Denoise(dst, []plane.Point{x}, []int{class}, l)
	return logs[0], dst[0]
}

// Bayes' rule on draws of the mixture knows none of the closed forms.
func TestAgreesWithMonteCarlo(t *testing.T) {
	stream, choice := random.New(1, random.Data), random.NewDiscrete(uneven.Weights())
	draws, class := make([]plane.Point, 400_000), make([]int, 400_000)
	for i := range draws {
		c := uneven[choice.Draw(stream)]
		draws[i], class[i] = c.Draw(stream), c.Class
	}
	if got, want := uneven.Moments(), plane.Moments(draws, nil); got.Mean.Sub(want.Mean).Largest() > 0.01 || got.Std.Sub(want.Std).Largest() > 0.01 {
		t.Errorf("moments %v, want %v", got, want)
	}
	for _, l := range []schedule.Level{schedule.FromRatio(0.3), schedule.FromRatio(2), schedule.FromRatio(1e5), {Sigma: 1}} {
		for _, x := range []plane.Point{plane.XY(0.6, -0.6), plane.XY(-0.6, 0.2), plane.XY(-1.2, -0.9)} {
			for _, only := range []int{denoise.NoClass, 1} {
				var mass float64
				var moment plane.Point
				for i, p := range draws {
					if only == denoise.NoClass || class[i] == only {
						w := math.Exp(-plane.Mix(1, x, -l.Alpha, p).Square()/(2*l.Sigma*l.Sigma)) / (2 * math.Pi * l.Sigma * l.Sigma * float64(len(draws)))
						mass, moment = mass+w, plane.Mix(1, moment, w, p)
					}
				}
				logDensity, x0 := answer(uneven, x, only, l)
				if !(x0.Sub(moment.Times(1/mass)).Largest() < 0.01) || only == denoise.NoClass && math.Abs(logDensity-math.Log(mass)) > 0.02 {
					t.Errorf("σ %.2g, x %v, class %d: got %g and %v, want %g and %v", l.Sigma, x, only, logDensity, x0, math.Log(mass), moment.Times(1/mass))
				}
			}
		}
	}
}

// Tweedie's formula ties the denoiser to the density, also where no draw would ever land.
func TestScoreIsTheDensitysGradientEverywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := schedule.FromRatio(math.Exp(rapid.Float64Range(-9, 12).Draw(t, "lambda")))
		x := plane.Polar(math.Exp(rapid.Float64Range(-2, 7).Draw(t, "log radius")), rapid.Float64Range(0, 7).Draw(t, "angle"))
		m := uneven[rapid.IntRange(0, 2).Draw(t, "component"):][:1]
		logDensity, x0 := answer(m, x, denoise.NoClass, l)
		h := plane.XY(l.Sigma/100, 0)
		right, _ := answer(m, x.Add(h), denoise.NoClass, l)
		left, _ := answer(m, x.Sub(h), denoise.NoClass, l)
		got, want := l.Score(x, x0).X*l.Sigma, (right-left)*50
		if !(math.Abs(got-want) < 1e-4*(1+math.Abs(want))+1e-12*math.Abs(logDensity)) {
			t.Fatalf("σ·score is %g, want %g", got, want)
		}
	})
}

func TestFarPointsGoToTheNearestEdge(t *testing.T) {
	box := Mixture{{Weight: 1, Half: plane.XY(1, 1)}}
	if _, x0 := answer(box, plane.XY(1e6, -1e3), denoise.NoClass, schedule.FromRatio(1e-6)); !(x0.Sub(plane.XY(1, -1)).Largest() < 1e-9) {
		t.Error(x0)
	}
	inside, _ := answer(box, plane.XY(0.9, 0), denoise.NoClass, schedule.Clean)
	outside, _ := answer(box, plane.XY(1.1, 0), denoise.NoClass, schedule.Clean)
	if math.Abs(inside+math.Log(4)) > 1e-15 || !math.IsInf(outside, -1) {
		t.Error(inside, outside)
	}
}

func TestPruningLosesNothing(t *testing.T) {
	stream := random.New(2, random.Data)
	m := make(Mixture, 700)
	for i := range m {
		m[i] = Component{Weight: 1, Mean: stream.Normal(), Class: i % 3}
	}
	for _, ratio := range []float64{1e-3, 0.05, 0.5, 10} {
		l := schedule.FromRatio(ratio)
		for range 20 {
			x, top := stream.Normal().Times(3), math.Inf(-1)
			logWeight := func(c Component) float64 {
				return -plane.Mix(1, x, -l.Alpha, c.Mean).Square() / (2 * l.Sigma * l.Sigma)
			}
			for _, c := range m {
				top = max(top, logWeight(c))
			}
			mass, moment := 0.0, plane.Point{}
			for _, c := range m {
				mass, moment = mass+math.Exp(logWeight(c)-top), plane.Mix(1, moment, math.Exp(logWeight(c)-top), c.Mean)
			}
			if _, x0 := answer(m, x, denoise.NoClass, l); !(x0.Sub(moment.Times(1/mass)).Largest() < 1e-7) {
				t.Fatalf("σ/α %g at %v: %v, want %v", ratio, x, x0, moment.Times(1/mass))
			}
		}
	}
}

func BenchmarkDenoise(b *testing.B) {
	stream := random.New(2, random.Data)
	m, x := make(Mixture, 10_000), make([]plane.Point, 128)
	for i := range m {
		m[i] = Component{Weight: 1, Mean: stream.Normal()}
		x[i%len(x)] = stream.Normal()
	}
	s, _ := schedule.Defaults().Build(nil)
	d, dst := NewExact(m).Denoiser(), make([]plane.Point, len(x))
	for b.Loop() {
		for _, l := range s.Visits(20)[:20] {
			d.Denoise(dst, x, nil, l)
		}
	}
}
