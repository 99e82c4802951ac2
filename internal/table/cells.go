package table

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// spaces is the delimiter that stands for any run of blanks.
const spaces = ' '

// splitLines is a bufio.SplitFunc for lines that end in LF, CR LF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for i, c := range data {
		switch {
		case c > '\r':
		case c == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil, nil
		case c == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2, data[:i], nil
		case c == '\r' || c == '\n':
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// split appends the cells of a line, trimmed and unquoted. It reports whether the line ends inside a quote.
func split(cells [][]byte, line []byte, delimiter byte) (_ [][]byte, open bool) {
	if delimiter == spaces {
		line = bytes.TrimSpace(line)
	}
	for {
		for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && delimiter != '\t') {
			line = line[1:]
		}
		var quoted []byte
		if len(line) > 0 && line[0] == '"' {
			if quoted, line, open = unquote(line[1:]); open {
				return append(cells, quoted), true
			}
		}
		end := bytes.IndexByte(line, delimiter)
		if delimiter == spaces {
			end = bytes.IndexAny(line, " \t")
		}
		cell := line
		if end >= 0 {
			cell = line[:end]
		}
		if quoted != nil {
			cell = append(slices.Clip(quoted), cell...)
		}
		cells = append(cells, bytes.TrimSpace(cell))
		if end < 0 {
			return cells, false
		}
		line = line[end+1:]
	}
}

// unquote reads up to the closing quote. A doubled quote stands for one.
func unquote(text []byte) (cell, rest []byte, open bool) {
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if i+1 < len(text) && text[i+1] == '"' {
			i++
			continue
		}
		if cell = text[:i]; bytes.IndexByte(cell, '"') >= 0 {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
		return cell, text[i+1:], false
	}
	return text, nil, true
}

var missingMarks = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", `\n`}

func isMissing(cell []byte) bool {
	return len(cell) <= 4 && slices.Contains(missingMarks, strings.ToLower(string(cell)))
}

// parse reads a number with the given decimal mark. Infinities count, and so does a number too large for float64.
func parse(cell []byte, decimal byte) (float64, bool) {
	if rest, minus := bytes.CutPrefix(cell, []byte("−")); minus {
		cell = append([]byte("-"), rest...)
	}
	// ParseFloat would take Go's own 0x1p2 and 1_000.
	hexadecimal := len(cell) > 2 && (cell[1]|0x20 == 'x' || cell[2]|0x20 == 'x')
	if hexadecimal || bytes.IndexByte(cell, '_') >= 0 || decimal != '.' && bytes.IndexByte(cell, '.') >= 0 {
		return 0, false
	}
	if decimal != '.' {
		var digits [32]byte
		cell = append(digits[:0], cell...)
		if mark := bytes.IndexByte(cell, decimal); mark >= 0 {
			cell[mark] = '.'
		}
	}
	value, err := strconv.ParseFloat(string(cell), 64)
	return value, err == nil && value == value || errors.Is(err, strconv.ErrRange)
}

// grouped matches what could be a whole number with thousands separators, such as 1,234.
var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.,]\d{3})+$`)

// numberLike matches what is meant as a number, with any separators.
var numberLike = regexp.MustCompile(`^(?i)[-+−]?((\d+([.,'’\p{Zs}]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)$`)

// numberStart matches a number with anything after it, such as a unit or a slip of the hand.
var numberStart = regexp.MustCompile(`^[-+−]?[.,]?\d`)

func isNumber(cell []byte) bool { return numberLike.Match(cell) }

// formulaMarks start a formula in a spreadsheet; the apostrophe is the mark that stops one.
const formulaMarks = "=+-@'"

func looksLikeFormula(text string) bool {
	if text == "" || !strings.Contains(formulaMarks, text[:1]) {
		return false
	}
	value, number := parse([]byte(text), '.')
	return !number || value-value != 0
}

func unguard(text []byte) []byte {
	if len(text) > 1 && text[0] == '\'' && strings.IndexByte(formulaMarks, text[1]) >= 0 {
		return text[1:]
	}
	return text
}
