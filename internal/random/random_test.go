package random

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestQuantileFollowsTheWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := append(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0, 0.1, 1, 7}), 0, 30).Draw(t, "weights"), 1, 0)
		d, counts, total := NewDiscrete(weights), make([]float64, len(weights)), 0.0
		for _, w := range weights {
			total += w
		}
		const n = 5000
		for i := range n + 1 {
			counts[d.Quantile(float64(i)/n)]++
		}
		for i, w := range weights {
			if math.Abs(counts[i]-n*w/total) > 2 || w == 0 && counts[i] > 0 {
				t.Fatalf("outcome %d came %g times", i, counts[i])
			}
		}
	})
}

func TestStreamsDependOnEveryCoordinate(t *testing.T) {
	var draws []uint64
	for i := range 256 {
		draws = append(draws, New(i&3, Purpose(i>>2&3)).At(i>>4&3, i>>6).Uint64())
	}
	if slices.Sort(draws); len(slices.Compact(draws)) != 256 {
		t.Error("two streams agree")
	}
}
