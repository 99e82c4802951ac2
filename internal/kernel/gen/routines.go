package main

import (
	"fmt"
	"math"
	"strings"
)

// What each routine computes is said by its Go twin, in ../plain.go.
var routines = []routine{
	{"strip", names("c a b"), names("rows cols depth cStride aRow aCol bStride keep"), strip},
	{"transpose", names("dst src"), names("cols dstStride"), transpose},
	{"multiply", names("dst a b"), nil, multiply},
	{"silu", names("z"), nil, func(m machine) { silu(m, false) }},
	{"siluSlope", names("z slope"), nil, func(m machine) { silu(m, true) }},
	{"waves", names("sin cos x y variance wave"), nil, waves},
	{"sum", names("dst src squares"), names("count stride"), sum},
	{"adam", names("weight mean square average gradient rates"), nil, adam},
	{"peak", names("sink"), names("rounds"), peak},
}

var names = strings.Fields

const tileRows = 6

func stride(m machine, name string) reg {
	r := m.argument(name)
	m.floatsToBytes(r)
	return r
}

func vectors(m machine, n int) []vec {
	v := make([]vec, n)
	for i := range v {
		v[i] = m.vector()
	}
	return v
}

// scalars broadcasts each of the first n values of a slice.
func scalars(m machine, name string, n int) []vec {
	from, v := m.argument(name), vectors(m, n)
	for i := range v {
		m.broadcast(v[i], mem{base: from, offset: 4 * i})
	}
	return v
}

// each runs body on one vector of every slice at a time, for the length of the first.
func each(m machine, slices string, body func(p []mem)) {
	var p []mem
	for _, name := range names(slices) {
		p = append(p, at(m.argument(name)))
	}
	left := m.length(names(slices)[0])
	m.label("next")
	body(p)
	for _, address := range p {
		m.addConst(address.base, 4*m.lanes())
	}
	m.countDown(left, m.lanes(), "next")
}

func loaded(m machine, from mem) vec {
	v := m.vector()
	m.load(v, from)
	return v
}

func strip(m machine) {
	c, b, cols := m.argument("c"), m.argument("b"), m.argument("cols")
	aRow, aCol, bStride := stride(m, "aRow"), stride(m, "aCol"), stride(m, "bStride")
	for rows := tileRows; rows >= 1; rows-- {
		fewer := fmt.Sprintf("below%d", rows)
		m.scope(func() { m.jumpIfBelow(m.argument("rows"), rows, fewer) })
		for _, width := range m.tileWidths() {
			name := fmt.Sprintf("tile%dx%d", rows, width)
			m.label(name)
			m.jumpIfBelow(cols, width, name+"_end")
			m.scope(func() { tile(m, name, rows, width, c, b, aRow, aCol, bStride) })
			m.addConst(c, 4*width)
			m.addConst(b, 4*width)
			m.addConst(cols, -width)
			m.jump(name)
			m.label(name + "_end")
		}
		m.jump("below1")
		m.label(fewer)
	}
}

// tile holds rows × width values of c in registers while it runs down the depth of a and b.
func tile(m machine, name string, rows, width int, c, b, aRow, aCol, bStride reg) {
	across := width / m.lanes()
	sums := vectors(m, rows*across)
	overC := func(visit func(sum vec, address mem)) {
		m.scope(func() {
			row, step := m.copyReg(c), stride(m, "cStride")
			for i := range rows {
				for j := range across {
					visit(sums[i*across+j], mem{base: row, offset: 4 * j * m.lanes()})
				}
				m.addReg(row, step)
			}
		})
	}
	overC(func(sum vec, address mem) {
		if m.zero(sum); address.offset%64 == 0 {
			m.prefetch(address)
		}
	})

	// An address reaches three rows of a, so six rows take two pointers.
	a := []reg{m.argument("a")}
	if rows > 3 {
		a = append(a, m.copyReg(a[0]))
		for range 3 {
			m.addReg(a[1], aRow)
		}
	}
	bRow, depth := m.copyReg(b), m.argument("depth")
	right, left := vectors(m, across), vectors(m, 2)
	m.align()
	m.label(name + "_depth")
	for j, v := range right {
		m.load(v, mem{base: bRow, offset: 4 * j * m.lanes()})
	}
	for i := range rows {
		m.broadcast(left[i%2], mem{base: a[i/3], index: aRow, scale: i % 3})
		for j, v := range right {
			m.mulAdd(sums[i*across+j], left[i%2], v, sums[i*across+j])
		}
	}
	for _, pointer := range a {
		m.addReg(pointer, aCol)
	}
	m.prefetch(mem{base: bRow, index: bStride, scale: 8}) // a wide layer's b outgrows the first cache
	m.addReg(bRow, bStride)
	m.countDown(depth, 1, name+"_depth")

	m.jumpIfBelow(m.argument("keep"), 1, name+"_store")
	overC(func(sum vec, address mem) {
		m.load(left[0], address)
		m.do(add, sum, sum, left[0])
	})
	m.label(name + "_store")
	overC(func(sum vec, address mem) { m.store(address, sum) })
}

func transpose(m machine) {
	dst, src, left := m.argument("dst"), m.argument("src"), m.argument("cols")
	dstStride, srcStride := stride(m, "dstStride"), stride(m, "cols")
	m.label("next")
	row := m.copyReg(src)
	var r [4]vec
	for i := range r {
		r[i] = m.loadQuad(at(row))
		m.addReg(row, srcStride)
	}
	evenLow, evenHigh := m.zipQuads(r[0], r[2])
	oddLow, oddHigh := m.zipQuads(r[1], r[3])
	r[0], r[1] = m.zipQuads(evenLow, oddLow)
	r[2], r[3] = m.zipQuads(evenHigh, oddHigh)
	for _, column := range r {
		m.storeQuad(at(dst), column)
		m.addReg(dst, dstStride)
	}
	m.addConst(src, 16)
	m.countDown(left, 4, "next")
}

func multiply(m machine) {
	each(m, "dst a b", func(p []mem) {
		a := loaded(m, p[1])
		m.do(mul, a, a, loaded(m, p[2]))
		m.store(p[0], a)
	})
}

// Adding 1.5·2²³ rounds a float32 to a whole number, which then stands in its low bits.
// With 127 more, those bits are the exponent of that power of two.
const rounder = 3<<22 + 127

// splitWhole leaves in x its distance from the nearest whole number, and returns that number plus rounder.
func splitWhole(m machine, x vec) vec {
	shifted, whole := m.vector(), m.vector()
	m.do(add, shifted, x, m.constant(rounder))
	m.do(sub, whole, shifted, m.constant(rounder))
	m.do(sub, x, x, whole)
	return shifted
}

// polynomial evaluates by Horner's rule, from the highest coefficient.
func polynomial(m machine, x vec, coefficients ...float32) vec {
	y := m.vector()
	m.mulAdd(y, x, m.constant(coefficients[0]), m.constant(coefficients[1]))
	for _, c := range coefficients[2:] {
		m.mulAdd(y, y, x, m.constant(c))
	}
	return y
}

// exp2 returns two factors of 2^x, within 3e-7, with x held to ±30 so that no denormal follows. It overwrites x.
func exp2(m machine, x vec) (fraction, power vec) {
	m.do(least, x, x, m.constant(30))
	m.do(most, x, x, m.constant(-30))
	power = splitWhole(m, x)
	m.toExponent(power, power)
	return polynomial(m, x, 0.00132186722, 0.00967169832, 0.0555089302, 0.24022238, 0.693146884, 1), power
}

func silu(m machine, withSlope bool) {
	slices := "z"
	if withSlope {
		slices += " slope"
	}
	each(m, slices, func(p []mem) {
		z, t := loaded(m, p[0]), m.vector()
		m.do(mul, t, z, m.constant(-math.Log2E))
		inverse, power := exp2(m, t)
		m.mulAdd(inverse, inverse, power, m.constant(1))
		if !withSlope {
			m.do(div, z, z, inverse)
			m.store(p[0], z)
			return
		}
		sigmoid := inverse
		m.do(div, sigmoid, m.constant(1), inverse)
		m.do(mul, z, z, sigmoid)
		m.store(p[0], z)
		m.do(sub, t, m.constant(1), sigmoid)
		m.mulAdd(t, t, z, sigmoid)
		m.store(p[1], t)
	})
}

func waves(m machine) {
	wave := m.argument("wave")
	times := func(from mem, term int) vec {
		v := m.vector()
		m.broadcast(v, mem{base: wave, offset: 4 * term})
		m.scope(func() { m.do(mul, v, v, loaded(m, from)) })
		return v
	}
	each(m, "sin cos x y variance", func(p []mem) {
		fade, power := exp2(m, times(p[4], 2))
		m.do(mul, fade, fade, power)
		turns, square := times(p[2], 0), times(p[3], 1)
		m.do(add, turns, turns, square)
		m.scope(func() { splitWhole(m, turns) })
		m.do(mul, square, turns, turns)
		// Least-squares fits to sin(2πr)/r and cos(2πr) in r², for |r| ≤ ½.
		sin := polynomial(m, square, -12.2688599, 41.203743, -76.579689, 81.596138, -41.3414192, 6.28318262)
		m.do(mul, sin, sin, turns)
		m.do(mul, sin, sin, fade)
		m.store(p[0], sin)
		cos := polynomial(m, square, 6.54277802, -25.9790726, 60.1712151, -85.450676, 64.9391556, -19.7392063, 1)
		m.do(mul, cos, cos, fade)
		m.store(p[1], cos)
	})
}

func sum(m machine) {
	squares, step := m.vector(), stride(m, "stride")
	m.zero(squares)
	each(m, "dst src", func(p []mem) {
		total, row, count := m.vector(), m.copyReg(p[1].base), m.argument("count")
		m.zero(total)
		m.label("row")
		m.do(add, total, total, loaded(m, at(row)))
		m.addReg(row, step)
		m.countDown(count, 1, "row")
		m.store(p[0], total)
		m.mulAdd(squares, total, total, squares)
	})
	m.store(at(m.argument("squares")), squares)
}

func adam(m machine) {
	r := scalars(m, "rates", 7)
	gradientScale, meanRate, squareRate, step, epsilon, shrink, averageRate := r[0], r[1], r[2], r[3], r[4], r[5], r[6]
	// approach moves the value at p a share of the way to the target.
	approach := func(p mem, target, rate vec) vec {
		value, gap := loaded(m, p), m.vector()
		m.do(sub, gap, target, value)
		m.mulAdd(value, gap, rate, value)
		m.store(p, value)
		return value
	}
	each(m, "weight mean square average gradient", func(p []mem) {
		g := loaded(m, p[4])
		m.mulAdd(g, g, gradientScale, m.constant(0x1p-50))
		mean := approach(p[1], g, meanRate)
		m.do(mul, g, g, g)
		root := approach(p[2], g, squareRate)
		m.sqrt(root, root)
		m.do(add, root, root, epsilon)
		m.do(div, mean, mean, root)
		weight := loaded(m, p[0])
		m.do(mul, weight, weight, shrink)
		m.mulAdd(weight, mean, step, weight)
		m.store(p[0], weight)
		approach(p[3], weight, averageRate)
	})
}

func peak(m machine) {
	sums, rounds, sink := vectors(m, 12), m.argument("rounds"), m.argument("sink")
	for _, v := range sums {
		m.zero(v)
	}
	m.label("next")
	for _, v := range sums {
		m.mulAdd(v, m.constant(1), m.constant(1), v)
	}
	m.countDown(rounds, 1, "next")
	for _, v := range sums {
		m.store(at(sink), v)
	}
}
