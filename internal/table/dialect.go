package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// dialect is how a table was saved.
type dialect struct {
	delimiter byte
	decimal   byte
	width     int      // cells in a row
	numeric   []bool   // for each column: most of its cells are numbers
	names     []string // nil with no header
	index     bool     // the first column is headed as one that only numbers the rows
	counting  bool     // its cells run 1, 2, 3, …
	start     int      // the line of the head at which the rows begin
}

// row is a line of the head, split at one of the delimiters.
type row struct {
	line, end int // its place in the head; it ends later if a quote holds a line break
	cells     [][]byte
	comment   bool
	numbers   int
}

func (r row) cell(i int) []byte {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return nil
}

// filled is the number of cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// detect decides the dialect from the first lines. wanted are names that the header is likely to hold.
func detect(head []line, wanted []string) (dialect, error) {
	var d dialect
	var rows, body []row
	if len(head) > 0 {
		d, rows, body = chooseDelimiter(head, wanted)
	}
	if len(body) == 0 {
		return d, errors.New("found no rows of numbers; a table needs two numeric columns, split by commas, semicolons, tabs or spaces")
	}
	d.describeColumns(body)
	first := slices.IndexFunc(rows, func(r row) bool { return d.isData(r) })
	if first < 0 {
		first = slices.IndexFunc(rows, func(r row) bool { return r.line == body[0].line })
	}
	d.start = rows[first].line
	if d.findHeader(rows[:first+1], body, wanted); d.names == nil && d.couldBeNames(rows[first], body) {
		return d, fmt.Errorf("line %d could be a point, or the names of the columns; replace it by names such as x and y, or put such a header above it", head[d.start].number)
	}
	d.findIndex(slices.DeleteFunc(body, func(r row) bool { return r.line < d.start }))
	return d, nil
}

// chooseDelimiter takes the delimiter that gives the most rows of one width with two numbers in them,
// and then the fewest cells of text. body is those rows.
func chooseDelimiter(head []line, wanted []string) (d dialect, rows, body []row) {
	counts := []int{2, 1}
	if findName(wanted, string(head[0].text)) >= 0 {
		counts = []int{1} // under a lone name, a comma is a decimal mark
	}
	for _, least := range counts {
		leastText := 0
		for _, delimiter := range []byte{'\t', ';', ',', '|', spaces} {
			all, byWidth, width := splitAll(head, delimiter), map[int][]row{}, 0
			for _, r := range all {
				if r.numbers >= least && !r.comment {
					byWidth[len(r.cells)] = append(byWidth[len(r.cells)], r)
					if len(byWidth[len(r.cells)]) >= len(byWidth[width]) {
						width = len(r.cells)
					}
				}
			}
			text := 0
			for _, r := range byWidth[width] {
				for _, cell := range r.cells {
					if !isMissing(cell) {
						text++
					}
				}
				text -= r.numbers
			}
			if n := len(byWidth[width]); n > len(body) || n > 0 && n == len(body) && text < leastText {
				d, rows, body, leastText = dialect{delimiter: delimiter, width: width}, all, byWidth[width], text
			}
		}
		if len(body) > 0 {
			break
		}
	}
	return d, rows, body
}

func splitAll(head []line, delimiter byte) []row {
	var rows []row
	for i := 0; i < len(head); i++ {
		r := splitRow(head, i, delimiter)
		if i = r.end; filled(r.cells) == 0 {
			continue
		}
		for _, cell := range r.cells {
			if isNumber(cell) {
				r.numbers++
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// splitRow takes a quote that does not close within a few lines for a stray one, as a title may have.
func splitRow(head []line, first int, delimiter byte) row {
	text := head[first].text
	r := row{line: first, end: first, comment: isComment(text, delimiter)}
	var open bool
	r.cells, open = split(nil, text, delimiter)
	for end := first + 1; open && !r.comment && end < min(first+6, len(head)); end++ {
		var cells [][]byte
		text = slices.Concat(text, []byte("\n"), head[end].text)
		if cells, open = split(nil, text, delimiter); !open {
			r.cells, r.end = cells, end
		}
	}
	return r
}

// isComment tells a comment from a row that starts with a cell such as #N/A or #ff8800.
// A word after the # could be either, so the Reader keeps such a line if it has the shape of a row.
func isComment(text []byte, delimiter byte) bool {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(text, " \t"), []byte("#"))
	rest = bytes.TrimLeft(rest, "#")
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' && delimiter != '\t')
}

// describeColumns finds the numeric columns, and the decimal mark that most of their cells leave no doubt about.
func (d *dialect) describeColumns(body []row) {
	d.numeric = make([]bool, d.width)
	commas, points, thousands := 0, 0, false
	for column := range d.numeric {
		numbers, others, wholes, dotted := 0, 0, false, false
		for _, r := range body {
			switch cell := r.cells[column]; {
			case isNumber(cell):
				numbers++
				wholes, dotted = wholes || isWhole(cell), dotted || grouped.Match(cell) && bytes.Contains(cell, []byte("."))
				if mark := bytes.LastIndexAny(cell, ".,"); mark >= 0 && !grouped.Match(cell) {
					if cell[mark] == ',' {
						commas++
					} else {
						points++
					}
				}
			case !isMissing(cell):
				others++
			}
		}
		d.numeric[column] = numbers > 0 && numbers >= others
		thousands = thousands || wholes && dotted
	}
	// Where semicolons split the cells, 1.500 beside 980 is as likely to be fifteen hundred.
	if d.decimal = '.'; commas > points || d.delimiter == ';' && points == 0 && thousands {
		d.decimal = ','
	}
}

// tally counts what a row holds in the numeric columns, when its first cell stands under column shift.
// A damaged number counts as a number, so that its row is refused and not skipped as a title.
func (d *dialect) tally(r row, shift int) (numbers, words int) {
	for column := shift; column < d.width; column++ {
		switch cell := r.cell(column - shift); {
		case !d.numeric[column] || isMissing(cell):
		case isNumber(cell) || numberStart.Match(cell):
			numbers++
		default:
			words++
		}
	}
	return numbers, words
}

func (d *dialect) isData(r row) bool {
	numbers, words := d.tally(r, 0)
	return !r.comment && words == 0 && (numbers >= 2 || numbers == 1 && len(r.cells) == d.width)
}
