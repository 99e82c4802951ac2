package model

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"diffuse/internal/kernel"
)

// buffer is a matrix with a form that Gorgonia can carry along an edge.
type buffer struct {
	kernel.Matrix
	value *value
}

// value is a tensor that knows its matrix, since asking the tensor for it takes as long as a small op.
type value struct {
	*tensor.Dense
	matrix *kernel.Matrix
}

func wrap(m kernel.Matrix) *buffer {
	b := &buffer{Matrix: m}
	b.value = &value{tensor.New(tensor.WithShape(m.Rows, m.RowStride), tensor.WithBacking(m.Data[:m.Rows*m.RowStride])), &b.Matrix}
	return b
}

func newBuffer(rows, cols int) *buffer {
	return wrap(kernel.RowMajor(kernel.Alloc(rows*cols), rows, cols))
}

// newActivations returns a buffer with a last row of ones, which the next layer's biases multiply.
func newActivations(features, points int) *buffer {
	b := newBuffer(features+1, points)
	for i := range points {
		b.Row(features)[i] = 1
	}
	return b
}

// matrixOf views a value that came along an edge.
func matrixOf(v G.Value) *kernel.Matrix { return v.(*value).matrix }

// op is the part of a Gorgonia op that all of ours share: matrices in, and out a buffer that the op owns.
type op struct {
	name  string // unique in its graph, since Gorgonia merges nodes whose hashes agree
	arity int
	out   *buffer
}

func (o *op) Arity() int                                     { return o.arity }
func (o *op) InferShape(...G.DimSizer) (tensor.Shape, error) { return o.out.value.Shape().Clone(), nil }
func (o *op) ReturnsPtr() bool                               { return false }
func (o *op) CallsExtern() bool                              { return false }
func (o *op) OverwritesInput() int                           { return -1 }
func (o *op) String() string                                 { return o.name }
func (o *op) WriteHash(h hash.Hash)                          { h.Write([]byte(o.name)) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{G.TensorType{Dims: 2, Of: tensor.Float32}}, o.arity+1)...)
}

// must unwraps a result of building the graph, which fails only through a mistake in this package.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func leaf(g *G.ExprGraph, name string, b *buffer) *G.Node {
	return G.NewMatrix(g, tensor.Float32, G.WithName(name), G.WithShape(b.value.Shape()...), G.WithValue(b.value))
}

// mlp is the forward graph for one block of points.
type mlp struct {
	graph   *G.ExprGraph
	input   *input
	layers  []*dense
	weights G.Nodes
	output  *G.Node
}

func (n *Network) newMLP(in *input, weights []kernel.Matrix) *mlp {
	m := &mlp{graph: G.NewGraph(), input: in}
	m.output = leaf(m.graph, "features", m.input.buffer)
	for i, shape := range n.Layers {
		layer := &dense{op: op{fmt.Sprint("layer ", i), 2, newActivations(shape.Outputs, in.Cols)}, Layer: shape, first: i == 0, head: i == n.Depth}
		w := leaf(m.graph, fmt.Sprint("weights ", i), wrap(weights[i]))
		m.layers, m.weights, m.output = append(m.layers, layer), append(m.weights, w), must(G.ApplyOp(layer, w, m.output))
	}
	return m
}

// program is a graph's ops in an order that works. Running it costs nothing beside the ops,
// where a TapeMachine would hand off to another thread and allocate on every run.
type program []instruction

type instruction struct {
	op        G.Op
	arguments []G.Value
}

// compile can resolve each argument once, because every op returns the buffer that it owns.
func compile(g *G.ExprGraph) program {
	var p program
	for _, node := range slices.Backward(must(G.Sort(g))) {
		if node.Op() == nil {
			continue
		}
		next := instruction{op: node.Op()}
		for children := g.From(node.ID()); children.Next(); {
			child := children.Node().(*G.Node)
			if owner, ok := child.Op().(interface{ result() G.Value }); ok {
				next.arguments = append(next.arguments, owner.result())
			} else {
				next.arguments = append(next.arguments, child.Value())
			}
		}
		p = append(p, next)
	}
	return p
}

func (o *op) result() G.Value { return o.out.value }

func (p program) run() {
	for _, i := range p {
		must(i.op.Do(i.arguments...))
	}
}
