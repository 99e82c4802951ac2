package main

import (
	"cmp"
	"errors"
	"os"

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
	samplesFile := flags.String("samples", "", "score the samples in this `FILE` in place of the model's")
	asJSON := flags.Bool("json", false, "print one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := check.Within("-n", *n, 1, eval.MaxPoints)
		if *samplesFile != "" {
			err = cmp.Or(err, refuse(cmd, "with --samples", "sampler", "steps", "eta", "guidance", "exact"))
		}
		if err != nil {
			return err
		}
		m, err := use.open(args)
		if err != nil {
			return err
		}
		job, source := m.Evaluation(*n, workers()), m.Describe()
		if *dataFile != "" {
			like := data.Hints{Columns: [][]string{m.Data.Columns[:], m.Config.Data.Columns}, Where: m.Config.Data.Where}
			if job.File, err = readClass(m, "--data", *dataFile, like); err != nil {
				return err
			}
		}
		var samples []plane.Point
		if *samplesFile != "" {
			foreign := errors.New("--samples come with no likelihood")
			job.NoBound, job.NoODE, job.NoTruth, source = foreign, foreign, foreign, *samplesFile
			samples, err = readClass(m, "--samples", *samplesFile, modelColumns(m))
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

// readClass reads a table, and under --class keeps the rows of that class if it has labels.
func readClass(m *run.Model, flag, path string, hints data.Hints) ([]plane.Point, error) {
	if m.Use.Class != nil {
		hints.Label = []string{m.Config.Data.Label, "label"}
	}
	file, err := readPoints(flag, path, hints)
	if err != nil {
		return nil, err
	}
	if file.Labels == nil {
		return file.Points, nil
	}
	points, err := file.OfClass(*m.Use.Class)
	if err != nil {
		return nil, check.Usagef("%s: %w", flag, err)
	}
	return points, nil
}
