package train

import (
	"fmt"
	"runtime"
	"testing"

	"diffuse/internal/model"
	"diffuse/internal/objective"
	"diffuse/internal/plane"
	"diffuse/internal/random"
	"diffuse/internal/schedule"
)

// blobs is a job on two Gaussian classes.
func blobs(network model.Options, o objective.Options, batch, steps int) Job {
	s, _ := schedule.Defaults().Build(nil)
	options := Defaults()
	options.BatchSize, options.Steps = batch, steps
	return Job{
		Options: options, Network: model.New(network, 2), Plan: o.Plan(s, network.Output(o.Parameterization)),
		Draw: func(s *random.Stream) (plane.Point, int) {
			class := s.IntN(2)
			return plane.Mix(0.3, s.Normal(), float64(2*class-1), plane.XY(1, 1)), class
		},
	}
}

func shape(width, depth int) model.Options {
	return model.Options{Width: width, Depth: depth, Frequencies: 28, MaxFrequency: 60}
}

func BenchmarkStep(b *testing.B) {
	for _, s := range [][3]int{{64, 3, 64}, {128, 4, 256}, {256, 4, 1024}, {100, 4, 50}, {512, 4, 256}, {128, 4, 4096}} {
		b.Run(fmt.Sprintf("%dx%d/batch%d", s[0], s[1], s[2]), func(b *testing.B) {
			job := blobs(shape(s[0], s[1]), objective.Defaults(), s[2], 1e9)
			for range job.Run(NewState(job.Network, 0), runtime.GOMAXPROCS(0)) {
				if !b.Loop() {
					break
				}
			}
			flops := 6*job.Network.Count() - 2*job.Network.Layers[0].Inputs*s[0]
			b.ReportMetric(float64(flops*s[2]*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}
