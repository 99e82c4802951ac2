package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"diffuse/internal/plane"
)

// NPYMagic starts every NPY file.
const NPYMagic = "\x93NUMPY"

var errNotNPY = errors.New("its NPY header is damaged; save it again with numpy.save")

// ReadNPY reads an N×2 array of floats or integers.
func ReadNPY(in *bufio.Reader) (points []plane.Point, err error) {
	// npyio panics on some damaged headers, and allocates whatever length one claims.
	defer func() {
		if recover() != nil {
			points, err = nil, errNotNPY
		}
	}()
	if start, _ := in.Peek(12); len(start) < 12 || start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > 1<<16 {
		return nil, errNotNPY
	}
	counted := &io.LimitedReader{R: in, N: math.MaxInt64}
	file, err := npy.NewReader(counted)
	if err != nil {
		return nil, errNotNPY
	}
	array := file.Header.Descr
	kind := strings.Trim(array.Type, `'"<>|=`)
	switch {
	case len(array.Shape) != 2 || array.Shape[1] != 2 || array.Shape[0] < 1:
		return nil, fmt.Errorf("the array has shape %v; it must be N×2, with a point in each row", array.Shape)
	case array.Shape[0] > MaxRows:
		return nil, fmt.Errorf("the array has %d rows, and the limit is 20 million", array.Shape[0])
	case len(kind) != 2 || !strings.Contains("f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8", kind):
		return nil, fmt.Errorf("the array holds %.40s; convert it with astype(float)", array.Type)
	}
	rows, before := array.Shape[0], counted.N
	var values npy.Array
	if err := file.Read(&values); err != nil || before-counted.N < int64(2*rows*int(kind[1]-'0')) {
		return nil, fmt.Errorf("the file ends before its %d rows do; save or copy it again", rows)
	}
	flat, points := reflect.ValueOf(values.Data()), make([]plane.Point, rows)
	rowStride, columnStride := 2, 1
	if array.Fortran {
		rowStride, columnStride = 1, rows
	}
	for i := range points {
		points[i] = plane.XY(asFloat(flat.Index(i*rowStride)), asFloat(flat.Index(i*rowStride+columnStride)))
	}
	return points, nil
}

func asFloat(v reflect.Value) float64 {
	switch {
	case v.CanFloat():
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return float64(v.Interface().(interface{ Float32() float32 }).Float32())
}

// NPYHeader starts a file of so many points. npyio cannot stream, so the points follow through AppendNPY.
func NPYHeader(rows int) []byte {
	const size = 128 - 10
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%-*s\n", NPYMagic, size, size-1,
		fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, 2), }", rows))
}

// AppendNPY appends points as little-endian float64.
func AppendNPY(dst []byte, points []plane.Point) []byte {
	for _, p := range points {
		dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, math.Float64bits(p.X)), math.Float64bits(p.Y))
	}
	return dst
}
