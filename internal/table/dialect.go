package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// dialect is how a table was saved.
type dialect struct {
	delimiter byte
	decimal   byte
	width     int      // cells in a row
	numeric   []bool   // for each column: most of its cells are numbers
	names     []string // nil with no header
	index     bool     // the first column only numbers the rows
	start     int      // the line of the head at which the rows begin
}

// row is a line of the head, split at one of the delimiters.
type row struct {
	line    int // its place in the head
	cells   [][]byte
	comment bool
	numbers int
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
	d, rows, body := chooseDelimiter(head)
	if len(body) == 0 {
		return d, errors.New("found no rows of numbers; a table needs two numeric columns, split by commas, semicolons, tabs or spaces")
	}
	d.describeColumns(body)
	first := slices.IndexFunc(rows, func(r row) bool { return d.isData(r) })
	if first < 0 {
		first = slices.IndexFunc(rows, func(r row) bool { return r.line == body[0].line })
	}
	d.start = rows[first].line
	d.findHeader(rows[:first], body, wanted)

	// pandas names the columns of a bare array 0 and 1.
	if top := body[0]; d.names == nil && len(body) > 3 {
		names := string(bytes.Join(top.cells[:filled(top.cells)], []byte(",")))
		if names == ",0,1" {
			d.names, d.start, body = []string{"", "0", "1"}, top.line+1, body[1:]
		} else if names == "0,1" && !slices.ContainsFunc(body[1:], func(r row) bool { return isWhole(r.cells[0]) || isWhole(r.cells[1]) }) {
			return d, fmt.Errorf("line %d: 0 and 1 could be a point, or the names that pandas gives to columns; replace the line by x and y, or put such a header above it", head[top.line].number)
		}
	}
	if d.names == nil {
		d.index = counts(body)
	} else {
		d.index = slices.Contains([]string{"", "#", "unnamed: 0", "index", "idx", "id", "row", "no", "no.", "nr", "...1"}, strings.ToLower(d.names[0]))
	}
	return d, nil
}

// chooseDelimiter takes the delimiter that gives the most rows of one width with two numbers in them,
// and then the fewest cells of text. body is those rows.
func chooseDelimiter(head []line) (d dialect, rows, body []row) {
	for _, least := range []int{2, 1} {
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
	for i, l := range head {
		r := row{line: i, comment: isComment(l.text, delimiter)}
		if r.cells, _ = split(nil, l.text, delimiter); filled(r.cells) == 0 {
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

// isComment tells a comment from a row that starts with a cell such as #N/A or #ff8800.
// A word after the # could be either, so the Reader keeps such a line if it has the shape of a row.
func isComment(text []byte, delimiter byte) bool {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(text, " \t"), []byte("#"))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' && delimiter != '\t' || rest[0] == '#')
}

// describeColumns finds the numeric columns, and the decimal mark that most of their cells leave no doubt about.
func (d *dialect) describeColumns(body []row) {
	d.numeric = make([]bool, d.width)
	commas, points := 0, 0
	for column := range d.numeric {
		numbers, others := 0, 0
		for _, r := range body {
			switch cell := r.cells[column]; {
			case isNumber(cell):
				numbers++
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
	}
	if d.decimal = '.'; commas > points {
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

// findHeader looks among the rows above the first row of numbers. Whatever follows the header is data.
// With no header, a row that has numbers where the others do is a damaged row, and not a title.
func (d *dialect) findHeader(above, body []row, wanted []string) {
	best := 0
	for _, r := range above {
		names, known := d.asHeader(r, body), 0
		for _, name := range wanted {
			if findName(names, name) >= 0 {
				known++
			}
		}
		numbers, words := d.tally(r, d.width-min(d.width, len(r.cells)))
		if names == nil || known == 0 && (words < min(2, d.width) || numbers > words) {
			continue
		}
		score := 4*known + 1
		if !r.comment {
			score++
		}
		if score >= best {
			best, d.names, d.start = score, names, r.line+1
		}
	}
	if d.names != nil {
		d.width = len(d.names)
		d.numeric = append(d.numeric, make([]bool, d.width-len(d.numeric))...)
		return
	}
	for _, r := range slices.Backward(above) {
		if numbers, words := d.tally(r, 0); !r.comment && len(r.cells) == d.width && (numbers > 0 || words == 0) {
			d.start = r.line
		}
	}
}

// asHeader returns the names that a row would give the columns, or nil if it does not fit them.
func (d *dialect) asHeader(r row, body []row) []string {
	var names []string
	for _, cell := range r.cells {
		names = append(names, strings.ToValidUTF8(string(unguard(cell)), "?"))
	}
	if names[0] == "#" && d.delimiter == spaces && len(names) > d.width {
		names = names[1:] // NumPy writes its header as a comment
	} else if r.comment || len(names[0]) > 1 {
		names[0] = strings.TrimLeft(names[0], "# ")
	}
	switch missing := d.width - len(names); {
	case missing == 1 && d.width > 2 && (!d.numeric[0] || hasRowNames(body)):
		return append([]string{""}, names...) // R gives its row names no heading
	case missing > 0 && slices.ContainsFunc(body, func(r row) bool { return filled(r.cells) > len(names) }):
		return nil
	case missing < 0 && d.delimiter == spaces:
		return nil
	default:
		return append(names, make([]string, max(missing, 0))...)
	}
}

func isWhole(cell []byte) bool {
	_, err := strconv.Atoi(string(cell))
	return err == nil
}

// hasRowNames reports whether the first column holds whole numbers that are all different, as row names do.
func hasRowNames(body []row) bool {
	seen := map[string]bool{}
	for _, r := range body {
		if !isWhole(r.cells[0]) || seen[string(r.cells[0])] {
			return false
		}
		seen[string(r.cells[0])] = true
	}
	return true
}

// counts reports whether the first column runs 0, 1, 2, … or 1, 2, 3, …
func counts(body []row) bool {
	first, _ := strconv.Atoi(string(body[0].cells[0]))
	for i, r := range body {
		if string(r.cells[0]) != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(body) >= 3 && (first == 0 || first == 1)
}

// findName prefers the exact spelling, so that a table may have both x and X.
func findName(names []string, name string) int {
	name = strings.TrimSpace(name)
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
