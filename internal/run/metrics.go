package run

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"diffuse/internal/table"
	"diffuse/internal/train"
)

// metricRows is the most rows of metrics.csv. A longer run averages more steps in each, so checkpoints do not grow.
const metricRows = 1000

// metrics sums the loss and the gradient's norm over each stretch of steps.
type metrics struct {
	every int
	sums  []float64 // two for each stretch
}

func newMetrics(steps int) metrics {
	return metrics{max(1, (steps+metricRows-1)/metricRows), make([]float64, 2*metricRows)}
}

func (m metrics) add(r train.Report) {
	row := m.sums[(r.Step-1)/m.every*2:]
	row[0], row[1] = row[0]+r.Loss, row[1]+r.Norm
}

// write gives a row to each stretch that is complete at the given step.
func (m metrics) write(out io.Writer, o train.Options, reached int) error {
	w := table.NewWriter(out, MetricsFile, "step", "loss", "learning_rate", "gradient_norm")
	for row, from := 0, 0; from < reached; row, from = row+1, from+m.every {
		if to := min(from+m.every, o.Steps); to <= reached {
			steps := float64(to - from)
			w.Number(float64(to), m.sums[2*row]/steps, o.Rate(to), m.sums[2*row+1]/steps).End()
		}
	}
	return w.Flush()
}

// Losses reads the steps and the losses of metrics.csv.
func (r *Run) Losses() (steps, losses []float64, err error) {
	if r.Step < min(newMetrics(r.Config.Train.Steps).every, r.Config.Train.Steps) || r.Step == 0 {
		return nil, nil, nil
	}
	file, err := os.Open(filepath.Join(r.Dir, MetricsFile))
	if err != nil {
		return nil, nil, mendable(r.Dir, err)
	}
	defer file.Close()
	rows, err := table.Open(file, file.Name())
	for err == nil && rows.Next() {
		step, errStep := rows.Number(0)
		loss, errLoss := rows.Number(1)
		steps, losses, err = append(steps, step), append(losses, loss), cmp.Or(errStep, errLoss)
	}
	if err == nil {
		err = rows.Err()
	}
	return steps, losses, mendable(r.Dir, err)
}
