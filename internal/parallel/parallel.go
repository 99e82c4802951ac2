// Package parallel spreads numbered tasks over workers.
//
// A training step lasts some tens of microseconds, which is about what it costs to wake a thread.
// So the workers of a Pool spin briefly between jobs before they sleep.
package parallel

import (
	"sync/atomic"
	"time"
)

// patience is how long a worker spins. More would starve the other programs of a busy machine.
const patience = 100 * time.Microsecond

// Pool is a set of workers, of which the caller of Run is number 0.
type Pool struct {
	workers []worker
	job     func(worker, task int)
	pending atomic.Int64
	round   atomic.Int64 // counts the jobs, and is negative once the pool is closed
	failure atomic.Pointer[any]
}

type worker struct {
	tasks  atomic.Uint64 // the end of its share in the high half, the next task in the low half
	asleep atomic.Bool
	alarm  chan struct{}
	_      [128]byte // a cache line of its own
}

// NewPool starts the workers. Close stops them.
func NewPool(workers int) *Pool {
	p := &Pool{workers: make([]worker, max(workers, 1))}
	for i := range p.workers {
		p.workers[i].alarm = make(chan struct{}, 1)
	}
	for i := 1; i < len(p.workers); i++ {
		go p.serve(i)
	}
	return p
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.workers) }

// Run calls job for each task from 0 to tasks−1, and returns when all are done. It allocates nothing.
// Each worker starts on the same share every time, which keeps its cache warm, and then helps the others.
// A panic in a task is raised again here.
func (p *Pool) Run(tasks int, job func(worker, task int)) {
	p.job = job
	p.pending.Store(int64(tasks))
	for i, n := 0, len(p.workers); i < n; i++ {
		p.workers[i].tasks.Store(uint64((i+1)*tasks/n)<<32 | uint64(i*tasks/n))
	}
	p.announce(p.round.Load() + 1)
	p.work(0)
	p.workers[0].await(func() bool { return p.pending.Load() == 0 })
	if failure := p.failure.Swap(nil); failure != nil {
		panic(*failure)
	}
}

// Close lets the workers end.
func (p *Pool) Close() { p.announce(-1) }

func (p *Pool) announce(round int64) {
	p.round.Store(round)
	for i := 1; i < len(p.workers); i++ {
		p.workers[i].wake()
	}
}

func (p *Pool) serve(id int) {
	for seen := int64(0); seen >= 0; {
		p.workers[id].await(func() bool { return p.round.Load() != seen })
		seen = p.round.Load()
		p.work(id)
	}
}

func (p *Pool) work(id int) {
	done := int64(0)
	for i := range p.workers {
		share := &p.workers[(id+i)%len(p.workers)].tasks
		for span := share.Load(); uint32(span) < uint32(span>>32); span = share.Load() {
			if share.CompareAndSwap(span, span+1) {
				p.do(id, int(uint32(span)))
				done++
			}
		}
	}
	if done > 0 && p.pending.Add(-done) == 0 {
		p.workers[0].wake()
	}
}

func (p *Pool) do(id, task int) {
	defer func() {
		if failure := recover(); failure != nil {
			p.failure.Store(new(failure))
		}
	}()
	p.job(id, task)
}

func (w *worker) await(ready func() bool) {
	for start := time.Now(); !ready(); {
		if time.Since(start) < patience {
			continue
		}
		w.asleep.Store(true)
		// If a waker has cleared the flag, its alarm is on the way and must be taken.
		if !ready() || !w.asleep.Swap(false) {
			<-w.alarm
		}
	}
}

func (w *worker) wake() {
	if w.asleep.Load() && w.asleep.Swap(false) {
		w.alarm <- struct{}{}
	}
}

// Blocks cuts 0..n into blocks of the given size and works on them in parallel.
// Each worker that takes part calls start once, for the function that does its blocks.
func Blocks(workers, n, size int, start func() func(from, to int)) {
	blocks := (n + size - 1) / size
	pool := NewPool(min(workers, blocks))
	defer pool.Close()
	do := make([]func(from, to int), pool.Size())
	pool.Run(blocks, func(worker, block int) {
		if do[worker] == nil {
			do[worker] = start()
		}
		do[worker](block*size, min(n, (block+1)*size))
	})
}

// Each calls do for every index below n, in parallel.
func Each(workers, n int, do func(i int)) {
	pool := NewPool(min(workers, n))
	defer pool.Close()
	pool.Run(n, func(_, i int) { do(i) })
}
