package eval

import (
	"cmp"
	"math"
	"slices"

	"diffuse/internal/plane"
	"diffuse/internal/random"
)

// tree is a k-d tree laid out in one slice: the middle of each range splits it.
// It stays balanced however often a point repeats, and a seeded shuffle breaks ties, so neither side of a test wins them.
type tree []site

type site struct {
	plane.Point
	id      int
	axis    plane.Point
	radius2 float64 // of its own ball, for covers
	reach2  float64 // the largest radius2 in the range that it splits
}

const leafSize = 8

func newTree(points []plane.Point) tree {
	t := make(tree, len(points))
	for i, id := range random.New(0, random.Shuffle).Perm(len(points)) {
		t[i] = site{Point: points[id], id: id}
	}
	t.split()
	return t
}

func (t tree) split() {
	if len(t) <= leafSize {
		return
	}
	box := plane.Around(t[0].Point, plane.Point{})
	for _, s := range t {
		box = box.Union(plane.Around(s.Point, plane.Point{}))
	}
	axis, middle := box.LongerSide(), len(t)/2
	slices.SortFunc(t, func(a, b site) int { return cmp.Compare(a.Dot(axis), b.Dot(axis)) })
	t[middle].axis = axis
	t[:middle].split()
	t[middle+1:].split()
}

// search visits sites, the near side of each split first. It skips a side unless worth(side, its squared distance).
func (t tree) search(p plane.Point, worth func(side tree, distance2 float64) bool, visit func(s *site, distance2 float64)) {
	if len(t) <= leafSize {
		for i := range t {
			visit(&t[i], t[i].Sub(p).Square())
		}
		return
	}
	middle := len(t) / 2
	gap := p.Sub(t[middle].Point).Dot(t[middle].axis)
	near, far := t[:middle], t[middle+1:]
	if gap > 0 {
		near, far = far, near
	}
	near.search(p, worth, visit)
	visit(&t[middle], t[middle].Sub(p).Square())
	if worth(far, gap*gap) {
		far.search(p, worth, visit)
	}
}

type neighbour struct {
	id        int
	distance2 float64
}

// nearest fills found with the nearest other sites to one of the tree's own, in order.
func (t tree) nearest(to site, found []neighbour) {
	for i := range found {
		found[i] = neighbour{distance2: math.Inf(1)}
	}
	last := len(found) - 1
	t.search(to.Point, func(_ tree, distance2 float64) bool { return distance2 < found[last].distance2 }, func(s *site, distance2 float64) {
		if distance2 >= found[last].distance2 || s.id == to.id {
			return
		}
		i := last
		for ; i > 0 && found[i-1].distance2 > distance2; i-- {
			found[i] = found[i-1]
		}
		found[i] = neighbour{s.id, distance2}
	})
}

// growBalls gives each site the ball that reaches its k-th neighbour.
func (t tree) growBalls(k int) {
	found := make([]neighbour, k)
	for i := range t {
		t.nearest(t[i], found)
		t[i].radius2 = found[k-1].distance2
	}
	t.measureReach()
}

func (t tree) measureReach() float64 {
	middle := &t[len(t)/2]
	if len(t) > leafSize {
		middle.reach2 = max(middle.radius2, t[:len(t)/2].measureReach(), t[len(t)/2+1:].measureReach())
		return middle.reach2
	}
	for _, s := range t {
		middle.reach2 = max(middle.reach2, s.radius2)
	}
	return middle.reach2
}

// covers reports whether p lies in any site's ball.
func (t tree) covers(p plane.Point) (covered bool) {
	t.search(p, func(side tree, distance2 float64) bool { return !covered && distance2 <= side[len(side)/2].reach2 },
		func(s *site, distance2 float64) { covered = covered || distance2 <= s.radius2 })
	return covered
}
