package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// findHeader looks among the rows down to the first row of numbers. Whatever follows the header is data.
// With no header, a row that has numbers where the others do is a damaged row, and not a title.
func (d *dialect) findHeader(top, body []row, wanted []string) {
	best := 0
	for _, r := range top {
		names, known := d.asHeader(r, body), 0
		for _, name := range wanted {
			if position, err := strconv.Atoi(name); (err != nil || position > d.width) && findName(names, name) >= 0 {
				known++
			}
		}
		if names == nil || !d.hasNames(r) && (known == 0 || d.names != nil && d.isData(r)) {
			continue
		}
		score := 4*known + 1
		if !r.comment {
			score++
		}
		if score >= best {
			best, d.names, d.start = score, names, r.end+1
		}
	}
	if d.names != nil {
		d.width = len(d.names)
		d.numeric = append(d.numeric, make([]bool, d.width-len(d.numeric))...)
		return
	}
	for _, r := range slices.Backward(top) {
		if numbers, words := d.tally(r, 0); !r.comment && len(r.cells) == d.width && (numbers > 0 || words == 0) {
			d.start = r.line
		}
	}
}

// hasNames reports whether a row has words over the numeric columns, or the numbers that pandas gives beside its index.
func (d *dialect) hasNames(r row) bool {
	numbers, words := d.tally(r, d.width-min(d.width, len(r.cells)))
	return words >= min(2, d.width) && numbers <= words || words > 0 && numbers == years(r) && numbers > 0 ||
		len(r.cells[0]) == 0 && d.numeric[0] && numbering(r.cells[1:]) >= 2
}

// numbering counts the cells at the start that run 0, 1, 2, …
func numbering(cells [][]byte) (n int) {
	for n < len(cells) && string(cells[n]) == strconv.Itoa(n) {
		n++
	}
	return n
}

func years(r row) (count int) {
	for _, cell := range r.cells {
		if year, err := strconv.Atoi(string(cell)); err == nil && 1800 <= year && year <= 2200 {
			count++
		}
	}
	return count
}

// couldBeNames reports whether a first row of numbers holds years, or the 0, 1, … that pandas
// heads a bare array with, and is unlike the rows below it.
func (d *dialect) couldBeNames(first row, body []row) bool {
	numbers, _ := d.tally(first, 0)
	alike := func(r row) bool { return years(r) == numbers }
	if numbering(first.cells) >= numbers {
		alike = func(r row) bool {
			return isWhole(r.cells[0]) && isWhole(r.cells[1]) && min(len(r.cells[0]), len(r.cells[1])) <= 2
		}
	} else if !alike(first) {
		return false
	}
	if numbers < 2 || len(body) < 4 {
		return false
	}
	return 20*len(slices.DeleteFunc(slices.Clone(body[1:]), func(r row) bool { return !alike(r) })) < len(body)
}

// asHeader returns the names that a row would give the columns, or nil if it does not fit them.
func (d *dialect) asHeader(r row, body []row) []string {
	var names []string
	for _, cell := range r.cells {
		names = append(names, strings.Join(strings.Fields(strings.ToValidUTF8(string(unguard(cell)), "?")), " "))
	}
	// NumPy writes its header as a comment, with whatever separator the user typed.
	if words := strings.FieldsFunc(strings.Join(names, " "), isSeparator); r.comment && len(words) == d.width+1 {
		return words[1:]
	}
	if r.comment || len(names[0]) > 1 {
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

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }

func isWhole(cell []byte) bool {
	_, err := strconv.Atoi(string(cell))
	return err == nil
}

// hasRowNames reports whether the first column holds whole numbers that are all different.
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

var indexNames = []string{"", "#", "unnamed: 0", "...1", "index", "idx", "id", "row", "no", "no.", "nr"}

// findIndex decides whether the first column only numbers the rows.
func (d *dialect) findIndex(body []row) {
	d.index = d.names != nil && slices.Contains(indexNames, strings.ToLower(d.names[0]))
	column := [][]byte{[]byte("0")}
	for _, r := range body {
		column = append(column, r.cells[0])
	}
	d.counting = len(body) >= 3 && max(numbering(column)-1, numbering(column[1:])) == len(body)
}

// findName prefers the exact spelling, so that a table may have both x and X.
func findName(names []string, name string) int {
	name = strings.TrimSpace(name)
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
