package model

import (
	"fmt"
	"math"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"diffuse/internal/kernel"
	"diffuse/internal/objective"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

func randomWeights(n *Network, stream *random.Stream) []float32 {
	weights := kernel.Alloc(n.Size)
	for _, l := range n.Layers {
		for i := range l.Inputs + 1 {
			for j := range l.Outputs {
				l.Matrix(weights).Row(i)[j] = float32(stream.NormFloat64() * math.Sqrt(2/float64(l.Inputs)))
			}
		}
	}
	return weights
}

// plainFeatures is the input as docs/run-format.md gives it, in float64.
func plainFeatures(o Options, classes int, x plane.Point, l schedule.Level, class int) []float64 {
	u := math.Log(l.Sigma/l.Alpha) / 3
	features := []float64{x.X, x.Y, u, l.Alpha, math.Sin(2 * u), math.Cos(2 * u), math.Sin(5 * u), math.Cos(5 * u)}
	for _, wave := range []func(float64) float64{math.Sin, math.Cos} {
		for i := range o.Frequencies {
			frequency, angle := math.Pow(o.MaxFrequency, float64(i)/float64(max(1, o.Frequencies-1))), float64(i)*2.399963229728653
			features = append(features, math.Exp(-l.Sigma*l.Sigma*frequency*frequency/2)*wave(frequency*(x.X*math.Cos(angle)+x.Y*math.Sin(angle))))
		}
	}
	for c := range classes {
		features = append(features, map[bool]float64{true: 1}[c == class])
	}
	return features
}

// stock runs the network through Gorgonia's own ops and TapeMachine, in float64, with a point in each row.
func stock(t *testing.T, n *Network, weights []float32, features, target, weight []float64) (output []float64, loss float64, gradients [][]float64) {
	g, rows := G.NewGraph(), len(target)/2
	leaf := func(name string, values []float64, shape ...int) *G.Node {
		return G.NewMatrix(g, tensor.Float64, G.WithName(name), G.WithShape(shape...), G.WithValue(tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))))
	}
	h := leaf("features", features, rows, n.Layers[0].Inputs)
	var parameters G.Nodes
	for i, l := range n.Layers {
		var values []float64
		for _, row := range n.Rows(i, weights) {
			for _, w := range row {
				values = append(values, float64(w))
			}
		}
		w, b := leaf(fmt.Sprint("w", i), values[:l.Inputs*l.Outputs], l.Inputs, l.Outputs), leaf(fmt.Sprint("b", i), values[l.Inputs*l.Outputs:], 1, l.Outputs)
		parameters = append(parameters, w, b)
		if h = must(G.BroadcastAdd(must(G.Mul(h, w)), b, nil, []byte{0})); i < n.Depth {
			h = must(G.HadamardProd(h, must(G.Sigmoid(h))))
		}
	}
	var y, cost G.Value
	G.Read(h, &y)
	total := must(G.Sum(must(G.HadamardProd(leaf("weight", weight, rows, 2), must(G.Square(must(G.Sub(h, leaf("target", target, rows, 2)))))))))
	G.Read(total, &cost)
	values := make([]G.Value, len(parameters))
	for i, gradient := range must(G.Grad(total, parameters...)) {
		G.Read(gradient, &values[i])
	}
	machine := G.NewTapeMachine(g)
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(values); i += 2 {
		gradients = append(gradients, append(values[i].Data().([]float64), values[i+1].Data().([]float64)...))
	}
	return y.Data().([]float64), cost.Data().(float64), gradients
}

func TestMatchesStockGorgonia(t *testing.T) {
	defer func(name string) { must(0, kernel.Use(name)) }(kernel.Name())
	for _, set := range kernel.Names() {
		must(0, kernel.Use(set))
		for _, o := range []Options{
			{Width: 128, Depth: 4, Frequencies: 28, MaxFrequency: 60}, {Width: 37, Depth: 2, Frequencies: 5, MaxFrequency: 9, Conditional: true}, {Width: 3, Depth: 1, MaxFrequency: 1},
		} {
			t.Run(fmt.Sprint(set, o), func(t *testing.T) { compareWithStock(t, o) })
		}
	}
}

// compareWithStock gives the learner two blocks, so that the second adds to the gradient of the first.
func compareWithStock(t *testing.T, o Options) {
	const block = 48
	classes := map[bool]int{true: 3}[o.Conditional]
	n, stream := New(o, classes), random.New(1, random.Weights)
	weights, gradient := randomWeights(n, stream), kernel.Alloc(n.Size)
	copy(gradient, weights) // which the first block must overwrite
	learner, loss := n.NewLearner(weights, gradient, block), 0.0
	denoiser := n.Denoiser(weights, objective.X0, nil)() // one for all levels, so that what it leaves out holds stale values
	var examples []Example
	var features, target, weight, output []float64
	for i := range 2 * block {
		level := schedule.FromRatio(math.Exp(2*stream.NormFloat64() - 2))
		e := Example{stream.Normal(), new(NewClock(level)), stream.IntN(classes+1) - 1, stream.Normal(), stream.Float64() / block}
		features = append(features, plainFeatures(o, classes, e.X, level, e.Class)...)
		target, weight = append(target, e.Target.X, e.Target.Y), append(weight, e.Weight, e.Weight)
		if examples = append(examples, e); i%block == block-1 {
			loss += learner.Learn(examples[i+1-block:], i >= block)
		}
		y := make([]plane.Point, 1)
		denoiser.Denoise(y, []plane.Point{e.X}, []int{e.Class}, level)
		output = append(output, y[0].X, y[0].Y)
	}
	near := func(what string, got, want float64) {
		if !(math.Abs(got-want) <= 3e-5*(1+math.Abs(want))) {
			t.Fatalf("%s is %g, want %g", what, got, want)
		}
	}
	wantOutput, wantLoss, wantGradients := stock(t, n, weights, features, target, weight)
	near("the loss", loss, wantLoss)
	for i := range output {
		near("an output", output[i], wantOutput[i])
	}
	for k, l := range n.Layers {
		for i, row := range n.Rows(k, gradient) {
			for j, got := range row {
				near(fmt.Sprint("gradient ", k, i, j), float64(got), wantGradients[k][i*l.Outputs+j])
			}
			for _, padding := range l.Matrix(gradient).Row(i)[l.Outputs:] {
				near("the padding's gradient", float64(padding), 0)
			}
		}
	}
}

func TestAPointsAnswerIsItsOwn(t *testing.T) {
	n, stream := New(Options{Width: 20, Depth: 2, Frequencies: 6, MaxFrequency: 40, Conditional: true}, 3), random.New(2, random.Weights)
	maker, level := n.Denoiser(randomWeights(n, stream), objective.X0, nil), schedule.FromRatio(0.4)
	x, class := make([]plane.Point, 2*block+5), make([]int, 2*block+5)
	for i := range x {
		x[i], class[i] = stream.Normal(), stream.IntN(4)-1
	}
	together, alone := make([]plane.Point, len(x)), make([]plane.Point, 1)
	maker().Denoise(together, x, class, level)
	for i := range x {
		if maker().Denoise(alone, x[i:i+1], class[i:i+1], level); alone[0] != together[i] {
			t.Fatalf("point %d gives %v alone, and %v with others", i, alone[0], together[i])
		}
	}
}

// Gorgonia would merge two nodes whose 32-bit hashes agree, so the deepest graph must have every op.
func TestNoNodesAreMerged(t *testing.T) {
	n := New(Options{Width: 8, Depth: 64, MaxFrequency: 1}, 0)
	if got, want := len(n.NewLearner(kernel.Alloc(n.Size), kernel.Alloc(n.Size), 16).program), 65+2+64+65+64; got != want {
		t.Errorf("%d ops, want %d", got, want)
	}
}

func TestSkipIsThePreconditioningOfKarras(t *testing.T) {
	o := Options{Width: 16, Depth: 1, MaxFrequency: 1}
	plain := New(o, 0)
	o.Skip = true
	weights, l := randomWeights(plain, random.New(3, random.Weights)), schedule.FromRatio(0.7)
	x, mlp, got := []plane.Point{plane.XY(0.3, -0.8)}, make([]plane.Point, 1), make([]plane.Point, 1)
	plain.Denoiser(weights, objective.X0, nil)().Denoise(mlp, x, nil, l)
	for _, p := range []objective.Parameterization{objective.X0, objective.Eps, objective.Flow} {
		target := p.At(l, nil)
		y := plane.Mix(target.P*l.Alpha+target.Q*l.Sigma, x[0], target.Q*l.Alpha-target.P*l.Sigma, mlp[0])
		a, b := target.Solve()
		if New(o, 0).Denoiser(weights, p, nil)().Denoise(got, x, nil, l); got[0].Sub(plane.Mix(a, y, b, x[0])).Largest() > 1e-12 {
			t.Errorf("%s: %v", p, got)
		}
	}
}

func BenchmarkDenoise(b *testing.B) {
	for _, shape := range [][2]int{{64, 3}, {128, 4}, {256, 4}, {512, 4}} {
		b.Run(fmt.Sprint(shape[0], "x", shape[1]), func(b *testing.B) {
			n, stream := New(Options{Width: shape[0], Depth: shape[1], Frequencies: 28, MaxFrequency: 60}, 0), random.New(0, random.Data)
			d := n.Denoiser(randomWeights(n, stream), objective.V, nil)()
			x, dst := plane.Map(make([]plane.Point, 128), func(plane.Point) plane.Point { return stream.Normal() }), make([]plane.Point, 128)
			for b.Loop() {
				d.Denoise(dst, x, nil, schedule.FromRatio(0.1))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/point")
		})
	}
}
