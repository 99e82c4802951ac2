package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"diffuse/internal/check"
)

// Run is a trained model with its setup.
type Run struct {
	*Setup
	Dir     string
	Step    int
	weights []float32
	id      string
}

// Open opens a run folder.
func Open(dir string) (*Run, error) {
	if err := Present(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, ModelFile)
	if !exists(path) {
		// A kill can fall between the checkpoint and the model that derives from it.
		path = filepath.Join(dir, CheckpointFile)
	}
	a, err := readArchive(path)
	if err != nil {
		return nil, mendable(dir, err)
	}
	r, err := fromArchive(a, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	return r, nil
}

func fromArchive(a *archive, dir string) (*Run, error) {
	setup, h, err := readSetup(a, dir)
	if err != nil {
		return nil, err
	}
	weights, err := a.getWeights("", setup.Network)
	return &Run{setup, dir, h.Step, weights, h.ID}, err
}

// Present returns why dir holds no run, or nil if it does.
func Present(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return check.Usagef("there is no run at %s; give a folder that diffuse train wrote", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return check.Usagef("%s is a file; give the folder of a run", dir)
	case !Holds(dir):
		return fmt.Errorf("%s has no checkpoint: it is no run, or its training stopped before the first one; train it again", dir)
	}
	return nil
}

// mendable adds the cure for a damaged file that derives from the checkpoint, if the checkpoint is whole.
func mendable(dir string, err error) error {
	if err == nil {
		return nil
	}
	if _, damage := readArchive(filepath.Join(dir, CheckpointFile)); damage != nil {
		return err
	}
	return fmt.Errorf("%w. To write it again from the checkpoint: diffuse train --resume %s", err, dir)
}

// Finished reports whether the training reached its last step.
func (r *Run) Finished() bool { return r.Step == r.Config.Train.Steps }

// Snapshots lists the steps whose weights were kept.
func (r *Run) Snapshots() (steps []int) {
	for _, step := range snapshotSteps(r.Config.Train) {
		if step <= r.Step {
			steps = append(steps, step)
		}
	}
	return steps
}

// At returns the run as it was at one of its snapshots.
func (r *Run) At(step int) (*Run, error) {
	a, err := readArchive(filepath.Join(r.Dir, snapshotName(r.id, step)))
	if err != nil {
		return nil, err
	}
	earlier := *r
	earlier.Step = step
	earlier.weights, err = a.getWeights("", r.Network)
	return &earlier, err
}
