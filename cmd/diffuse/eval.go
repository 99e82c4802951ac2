package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"diffuse/internal/check"
	"diffuse/internal/data"
	"diffuse/internal/eval"
	"diffuse/internal/plane"
	"diffuse/internal/run"
	"diffuse/internal/sample"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval [RUN]",
		Short: "Measure a model against the exact answer",
		Long: `Print the ELBO, the exact likelihood and the quality of the samples, each beside the best that it could be.
A measure that does not apply is null, and the table says why.`,
		Example: `  diffuse eval
  diffuse eval runs/moons --sampler ddim --steps 20 --json
  diffuse eval runs/mine --data test.csv
  diffuse eval runs/moons --samples theirs.npy`,
	}
	use, flags := addSamplerFlags(cmd), cmd.Flags()
	n := flags.IntP("count", "n", 10_000, "number of points to score")
	dataFile := flags.String("data", "", "`FILE` of real points to score against")
	columns := flags.StringSlice("columns", nil, "the columns `A,B` of --data (default: those that the run was trained on)")
	samplesFile := flags.String("samples", "", "score the samples in this `FILE` in place of the model's")
	asJSON := flags.Bool("json", false, "print one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := check.Within("-n", *n, 1, eval.MaxPoints)
		if *samplesFile != "" {
			err = cmp.Or(err, refuse(cmd, "with --samples", "sampler", "steps", "eta", "guidance", "exact"))
		}
		if *dataFile == "" {
			err = cmp.Or(err, refuse(cmd, "without --data", "columns"))
		}
		err = cmp.Or(err, check.That(!flags.Changed("columns") || len(*columns) == 2, "--columns", "give two columns, such as x,y or 2,3"))
		if err != nil {
			return err
		}
		m, err := use.open(args)
		if err != nil {
			return err
		}
		job, source := m.Evaluation(*n, workers()), m.Describe()
		if *dataFile != "" {
			if job.File, err = readReal(m, data.Options{File: *dataFile, Columns: *columns}); err != nil {
				return err
			}
		}
		var samples []plane.Point
		if *samplesFile != "" {
			foreign := errors.New("--samples come with no likelihood")
			job.NoBound, job.NoODE, job.NoTruth, source = foreign, foreign, foreign, *samplesFile
			samples, _, err = readClass(m, "--samples", data.Options{File: *samplesFile}, modelColumns(m))
		} else {
			samples, _, err = m.Draw(sample.Batch{Count: *n}, workers())
		}
		if err != nil {
			return err
		}
		report, err := job.Likelihoods()
		if err != nil {
			return err
		}
		job.Compare(&report, samples)
		notes(report.Notes)
		if *asJSON {
			_, err = os.Stdout.Write(report.JSON())
			return err
		}
		return report.Table(os.Stdout, source)
	}
	return cmd
}

// readReal reads --data as the run's own data was read.
func readReal(m *run.Model, o data.Options) ([]plane.Point, error) {
	trained := m.Config.Data
	points, plain, err := readClass(m, "--data", o, data.Hints{Columns: [][]string{m.Data.Columns[:], trained.Columns}, Where: trained.Where})
	if err != nil || !plain || o.Columns != nil || !m.Data.IsTable() {
		return points, err
	}
	if pair := m.Data.File.Reordering(trained.Columns); pair != nil {
		return nil, check.Usagef("--data: the run took the columns %s, but diffuse writes points as x,y, and %s could be meant either way; add --columns %[1]s or --columns x,y",
			strings.Join(pair, ","), o.File)
	}
	return points, nil
}

// readClass reads a table, and under --class keeps the rows of that class if it has labels.
func readClass(m *run.Model, flag string, o data.Options, hints data.Hints) (points []plane.Point, plain bool, err error) {
	if m.Use.Class != nil {
		hints.Label = []string{m.Config.Data.Label, "label"}
	}
	file, err := readPoints(flag, o, hints)
	if err != nil {
		return nil, false, err
	}
	if file.Labels == nil {
		return file.Points, file.Plain, nil
	}
	if points, err = file.OfClass(*m.Use.Class); err != nil {
		return nil, false, check.Usagef("%s: %w", flag, err)
	}
	return points, file.Plain, nil
}
