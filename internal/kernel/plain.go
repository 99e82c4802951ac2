package kernel

import "math"

// plain is the set that runs anywhere, and the statement of what the assembly computes.
var plain = set{
	name: "go", lanes: 1,
	strip: strip, transpose: transpose, multiply: multiply, silu: silu, siluSlope: siluSlope,
	waves: waves, sum: sum, adam: adam, peak: peak,
}

// strip computes up to six rows of a product.
func strip(c, a, b []float32, rows, cols, depth, cStride, aRow, aCol, bStride, keep int) {
	for i := range rows {
		for j := 0; j < cols; j += 4 {
			var s0, s1, s2, s3 float32
			for k := range depth {
				left, right := a[i*aRow+k*aCol], b[k*bStride+j:][:4]
				s0, s1, s2, s3 = s0+left*right[0], s1+left*right[1], s2+left*right[2], s3+left*right[3]
			}
			out := c[i*cStride+j:][:4]
			if keep == 0 {
				clear(out)
			}
			out[0], out[1], out[2], out[3] = out[0]+s0, out[1]+s1, out[2]+s2, out[3]+s3
		}
	}
}

// transpose turns four rows of src into four columns of dst.
func transpose(dst, src []float32, cols, dstStride int) {
	for i := range 4 {
		for j := range cols {
			dst[j*dstStride+i] = src[i*cols+j]
		}
	}
}

func multiply(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// exp2 holds its exponent to ±30, so that no denormal follows.
func exp2(x float32) float32 { return float32(math.Exp(math.Ln2 * float64(max(-30, min(x, 30))))) }

func sigmoid(z float32) float32 { return 1 / (1 + exp2(-math.Log2E*z)) }

func silu(z []float32) {
	for i := range z {
		z[i] *= sigmoid(z[i])
	}
}

func siluSlope(z, slope []float32) {
	for i := range z {
		s := sigmoid(z[i])
		z[i] *= s
		slope[i] = s + z[i]*(1-s)
	}
}

func waves(sin, cos, x, y, variance, wave []float32) {
	for i := range sin {
		s, c := math.Sincos(2 * math.Pi * float64(wave[0]*x[i]+wave[1]*y[i]))
		fade := exp2(wave[2] * variance[i])
		sin[i], cos[i] = fade*float32(s), fade*float32(c)
	}
}

// sum leaves the squared length of dst spread over the set's lanes of squares.
func sum(dst, src, squares []float32, count, stride int) {
	squares[0] = 0
	for i := range dst {
		dst[i] = 0
		for row := range count {
			dst[i] += src[row*stride+i]
		}
		squares[0] += dst[i] * dst[i]
	}
}

func adam(weight, mean, square, average, gradient, rates []float32) {
	for i := range weight {
		// The tiny offset keeps the moments of a silent weight from decaying into slow denormals.
		g := gradient[i]*rates[GradientScale] + 0x1p-50
		mean[i] += (g - mean[i]) * rates[MeanRate]
		square[i] += (g*g - square[i]) * rates[SquareRate]
		root := float32(math.Sqrt(float64(square[i])))
		weight[i] = weight[i]*rates[Shrink] + rates[StepSize]*(mean[i]/(root+rates[Epsilon]))
		average[i] += (weight[i] - average[i]) * rates[AverageRate]
	}
}

// peak does twelve independent multiply-adds a round and nothing else, to measure the processor's limit.
func peak(sink []float32, rounds int) {
	var sums [12]float32
	for range rounds {
		for i := range sums {
			sums[i]++
		}
	}
	sink[0] = sums[0]
}
