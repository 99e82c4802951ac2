// Package train is the training loop.
//
// A batch is cut into blocks that fit the cache, and the blocks are dealt to a few lanes.
// Each lane sums its own gradient, and the lanes are added in order. The cut depends on the
// batch size alone, so any number of cores computes the same bytes.
package train

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"diffuse/internal/denoise"
	"diffuse/internal/kernel"
	"diffuse/internal/model"
	"diffuse/internal/objective"
	"diffuse/internal/parallel"
	"diffuse/internal/plane"
	"diffuse/internal/random"
)

const (
	maxLanes = 8
	// chunk is the number of weights whose squared gradient is summed in float32.
	chunk = 2048
)

// State is all that training carries from step to step.
type State struct {
	Step         int
	Weights      []float32
	Mean, Square []float32 // Adam's moments
	Average      []float32 // the EMA, which sampling uses
}

// NewState returns the state before the first step.
func NewState(n *model.Network, seed int) *State {
	s := &State{Weights: n.Initial(seed), Mean: kernel.Alloc(n.Size), Square: kernel.Alloc(n.Size), Average: kernel.Alloc(n.Size)}
	copy(s.Average, s.Weights)
	return s
}

// Job is what to train, and on what.
type Job struct {
	Options
	Seed    int
	Network *model.Network
	Plan    objective.Plan
	Draw    func(*random.Stream) (x0 plane.Point, class int) // in model space
}

// Report is the outcome of one step.
type Report struct {
	Step       int
	Loss, Norm float64 // Norm is the gradient's, before clipping
}

// Finite reports whether the step's loss and gradient were numbers.
func (r Report) Finite() bool { return plane.XY(r.Loss, r.Norm).Finite() }

// Run advances state to the last step, and yields after each one.
func (j Job) Run(state *State, workers int) iter.Seq[Report] {
	return func(yield func(Report) bool) {
		t := newTrainer(j, state)
		pool := parallel.NewPool(min(workers, len(t.lanes)))
		defer pool.Close()
		learn, sum, update := t.learn, t.sum, t.update
		offsets := random.New(j.Seed, random.BatchOffset)
		for state.Step < j.Steps {
			state.Step++
			t.offset = offsets.At(state.Step, 0).Float64()
			pool.Run(len(t.lanes), learn)
			pool.Run(len(t.lanes), sum)
			report := Report{state.Step, floats.Sum(t.losses), math.Sqrt(floats.Sum(t.squares))}
			t.rates = j.rates(state.Step, report.Norm)
			pool.Run(len(t.lanes), update)
			if !yield(report) {
				return
			}
		}
	}
}

type lane struct {
	*model.Learner
	stream   *random.Stream
	examples []model.Example
}

type trainer struct {
	Job
	*State
	block, blocks int
	lanes         []lane
	clocks        []model.Clock
	times         random.Discrete

	offset    float64       // of this step's stratified t
	gradients kernel.Matrix // a row for each lane
	gradient  []float32
	scratch   []float32
	losses    []float64 // of each lane
	squares   []float64 // of each chunk of the gradient
	rates     kernel.Rates
}

// cut returns the points in a block and the number of lanes. A lane costs a pass over the weights,
// so there are more than two only if each gets 64 points.
func cut(batch int) (block, lanes int) {
	for lanes = maxLanes; lanes > 2 && batch < 64*lanes; {
		lanes /= 2
	}
	lanes = min(lanes, kernel.Pad(batch)/kernel.Line)
	// The largest block is best, unless it would be padded with more than a sixteenth of idle points.
	for block = 64; block > kernel.Line; block -= kernel.Line {
		if padded := (batch + lanes*block - 1) / (lanes * block) * lanes * block; padded-batch <= max(batch/16, lanes*kernel.Line-1) {
			break
		}
	}
	return block, lanes
}

func newTrainer(j Job, state *State) *trainer {
	size := j.Network.Size
	block, lanes := cut(j.BatchSize)
	t := &trainer{
		Job: j, State: state, block: block, blocks: (j.BatchSize + block - 1) / block,
		clocks: make([]model.Clock, len(j.Plan.Target)), times: random.NewDiscrete(j.Plan.Chance),
		gradients: kernel.RowMajor(kernel.Alloc(lanes*size), lanes, size), gradient: kernel.Alloc(size),
		scratch: kernel.Alloc(lanes * 2 * kernel.Line),
		losses:  make([]float64, lanes), squares: make([]float64, (size+chunk-1)/chunk),
	}
	for step := 1; step < len(t.clocks); step++ {
		t.clocks[step] = model.NewClock(j.Plan.Target[step].Level)
	}
	for i := range lanes {
		t.lanes = append(t.lanes, lane{j.Network.NewLearner(state.Weights, t.gradients.Row(i), block), random.New(j.Seed, random.Batch), make([]model.Example, block)})
	}
	return t
}

// example draws row i of the batch. The rows' t are spread evenly over their distribution.
func (t *trainer) example(stream *random.Stream, i int) model.Example {
	if i >= t.BatchSize {
		return model.Example{Clock: &t.clocks[1], Class: denoise.NoClass}
	}
	step := t.times.Quantile((float64(i) + t.offset) / float64(t.BatchSize))
	target := &t.Plan.Target[step]
	x0, class := t.Draw(stream)
	eps := stream.Normal()
	if !t.Network.Conditional || stream.Float64() < t.LabelDropout {
		class = denoise.NoClass
	}
	return model.Example{
		X: target.Noised(x0, eps), Clock: &t.clocks[step], Class: class,
		Target: target.Of(x0, eps), Weight: t.Plan.Weight[step] / float64(2*t.BatchSize),
	}
}

func (t *trainer) learn(_, index int) {
	lane, loss := t.lanes[index], 0.0
	for block := index; block < t.blocks; block += len(t.lanes) {
		lane.stream.At(t.Step, block)
		for i := range lane.examples {
			lane.examples[i] = t.example(lane.stream, block*t.block+i)
		}
		loss += lane.Learn(lane.examples, block != index)
	}
	t.losses[index] = loss
}

// share is the range of the weights that one task sums and updates. There is a task for each lane only:
// with finer ones, an idle worker would take over weights that lie in another core's cache, which costs more than waiting.
func (t *trainer) share(index int) (from, to int) {
	edge := func(i int) int { return min(i*len(t.squares)/len(t.lanes)*chunk, len(t.gradient)) }
	return edge(index), edge(index + 1)
}

func (t *trainer) sum(worker, index int) {
	for from, end := t.share(index); from < end; from += chunk {
		to := min(from+chunk, end)
		lanes := t.gradients.Corner(len(t.lanes), to-from)
		lanes.Data = lanes.Data[from:]
		t.squares[from/chunk] = kernel.Sum(t.gradient[from:to], lanes, t.scratch[worker*2*kernel.Line:])
	}
}

func (t *trainer) update(_, index int) {
	if from, to := t.share(index); from < to {
		kernel.Adam(t.Weights[from:to], t.Mean[from:], t.Square[from:], t.Average[from:], t.gradient[from:], &t.rates)
	}
}
