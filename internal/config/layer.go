package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"diffuse/internal/check"
)

// maxSize is the limit on a config file, also with its aliases expanded.
const maxSize = 1 << 20

// layer is what one file or one --set gives. Viper would let through unknown keys, repeated keys
// and values of the wrong type, so they are checked here, on YAML nodes that know their lines.
type layer struct {
	source   string
	numbered bool   // whether lines mean something to the user
	folder   string // of relative paths
	values   map[string]reflect.Value
	lines    map[string]int // also for what lies inside a value, as in data.mixture[2].std
}

func (l *layer) place(line int) string {
	if l.numbered {
		return fmt.Sprintf("%s:%d", l.source, line)
	}
	return l.source
}

func (l *layer) errorf(node *yaml.Node, key, format string, operands ...any) error {
	return check.Usagef("%s: %s: %s", l.place(node.Line), key, fmt.Sprintf(format, operands...))
}

// parse takes in a YAML document as the value of key, or as the whole config for "".
func (l *layer) parse(text []byte, key string) error {
	l.values, l.lines = map[string]reflect.Value{}, map[string]int{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			if budget := maxSize; !fits(node, &budget, 0) {
				return check.Usagef("%s: with its aliases expanded, the config passes the limit of 1 MiB", l.source)
			}
			if key == "" {
				return l.block(node, "")
			}
			if node.Kind == yaml.ScalarNode && node.Style == 0 {
				node.Value = strings.TrimSpace(string(text)) // on a command line, # starts no comment
			}
			return l.entry(&yaml.Node{Value: key}, node, "")
		case err != nil:
			hint := ""
			if bytes.Contains(text, []byte("\n\t")) {
				hint = "; indent with spaces, not tabs"
			}
			return check.Usagef("%s: %s%s", l.source, strings.TrimPrefix(err.Error(), "yaml: "), hint)
		case isNull(document.Content[0]):
		case !isNull(node):
			return check.Usagef("%s: a second YAML document starts here; keep one", l.place(document.Line))
		default:
			node = document.Content[0]
		}
	}
}

// fits spends the budget on a node and on all that it stands for.
func fits(node *yaml.Node, budget *int, depth int) bool {
	node = resolve(node)
	*budget -= len(node.Value) + 1
	return *budget >= 0 && depth < 100 && !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, budget, depth+1) })
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// pairs returns a mapping's keys and values in turn, with what "<<" merges in after its own.
func pairs(node *yaml.Node) (own []*yaml.Node) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch value := resolve(pair[1]); {
		case pair[0].Tag == "!!merge" && value.Kind == yaml.MappingNode:
			merged = append(merged, pairs(value)...)
		default:
			own = append(own, resolve(pair[0]), value)
		}
	}
	given := map[string]bool{}
	for pair := range slices.Chunk(own, 2) {
		given[pair[0].Value] = true
	}
	for pair := range slices.Chunk(merged, 2) {
		if !given[pair[0].Value] {
			own, given[pair[0].Value] = append(own, pair...), true
		}
	}
	return own
}

func (l *layer) block(node *yaml.Node, prefix string) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		example := Keys()[slices.IndexFunc(Keys(), func(key string) bool { return strings.HasPrefix(key, prefix) })]
		return l.errorf(node, cmp.Or(strings.TrimSuffix(prefix, "."), "the config"), "want a block of keys such as %s, each as \"key: value\", not %s", example, describe(node))
	}
	for pair := range slices.Chunk(pairs(node), 2) {
		if err := l.entry(pair[0], pair[1], prefix); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) entry(name, node *yaml.Node, prefix string) (err error) {
	key := prefix + name.Value
	if err := l.record(name, key); err != nil {
		return err
	}
	if slices.ContainsFunc(Keys(), func(known string) bool { return strings.HasPrefix(known, key+".") }) {
		return l.block(node, key+".")
	}
	err = l.errorf(name, key, "unknown key; did you mean %s?", nearestKey(key))
	defaults := Defaults()
	leaves(reflect.ValueOf(&defaults).Elem(), "", func(known string, value reflect.Value) {
		if known == key {
			l.values[key], err = value, l.decode(node, value, key)
		}
	})
	return err
}

func (l *layer) record(name *yaml.Node, key string) error {
	if first, twice := l.lines[key]; twice {
		return l.errorf(name, key, "set twice, here and on line %d; keep one", first)
	}
	l.lines[key] = name.Line
	return nil
}

// nearestKey also finds a key that is right but in the wrong block.
func nearestKey(key string) string {
	names, last := Keys(), strings.ToLower(key[strings.LastIndex(key, ".")+1:])
	if full, known := map[string]string{"lr": "train.learning_rate", "epochs": "train.steps", "batch": "train.batch_size", "dataset": "data.name"}[last]; known {
		return full
	}
	for _, known := range Keys() {
		block, _, _ := strings.Cut(known, ".")
		names = append(names, block)
	}
	nearest := check.Nearest(key, names)
	if i := slices.IndexFunc(names, func(known string) bool { return strings.HasSuffix(known, "."+last) }); i >= 0 && !strings.HasSuffix(nearest, last) {
		return names[i]
	}
	return nearest
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		return fmt.Sprintf("a list of %d", len(node.Content))
	case node.Kind == yaml.MappingNode:
		return "a block of keys"
	case isNull(node):
		return "nothing"
	}
	return fmt.Sprintf("%.40q", node.Value)
}

// decode stores a node in a value of its exact type. Null is allowed where the default is nothing.
func (l *layer) decode(node *yaml.Node, v reflect.Value, key string) error {
	node = resolve(node)
	wrong := func(want string) error { return l.errorf(node, key, "want %s, not %s", want, describe(node)) }
	kind := v.Kind()
	if isNull(node) && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.String && (v.IsZero() || key == "data.name")) {
		v.SetZero()
		return nil
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(node.Value, "_", ""), 64)
	isNumber := err == nil && number-number == 0 && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0
	switch kind {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return l.decode(node, v.Elem(), key)
	case reflect.String:
		if node.Kind != yaml.ScalarNode || isNull(node) {
			return wrong("a word")
		}
		v.SetString(node.Value)
	case reflect.Bool:
		if isNull(node) || node.Decode(v.Addr().Interface()) != nil {
			return wrong("true or false")
		}
	case reflect.Float64:
		if !isNumber {
			return wrong("a number, such as 0.5 or 1e-3")
		}
		v.SetFloat(number)
	case reflect.Int:
		whole, err := strconv.ParseInt(node.Value, 10, 64)
		if !isNumber || err != nil && (number != math.Trunc(number) || math.Abs(number) > 1<<53) {
			return wrong("a whole number")
		}
		v.SetInt(cmp.Or(whole, int64(number)))
	case reflect.Struct:
		if node.Kind != yaml.MappingNode {
			return wrong("keys and values, such as {mean: [0, 1], std: 0.5}")
		}
		return l.decodeFields(node, v, key)
	default:
		if node.Kind != yaml.SequenceNode || kind == reflect.Array && len(node.Content) != v.Len() {
			return wrong("a list in brackets" + map[reflect.Kind]string{reflect.Array: ", of two"}[kind])
		}
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(node.Content), len(node.Content)))
		}
		for i, item := range node.Content {
			itemKey := fmt.Sprintf("%s[%d]", key, i+1)
			l.lines[itemKey] = item.Line
			if err := l.decode(item, v.Index(i), itemKey); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *layer) decodeFields(node *yaml.Node, v reflect.Value, prefix string) error {
	var names []string
	for field := range v.Type().Fields() {
		names = append(names, keyOf(field))
	}
	for pair := range slices.Chunk(pairs(node), 2) {
		key, i := prefix+"."+pair[0].Value, slices.Index(names, pair[0].Value)
		if i < 0 {
			return l.errorf(pair[0], key, "unknown key; did you mean %s?", check.Nearest(pair[0].Value, names))
		}
		if err := cmp.Or(l.record(pair[0], key), l.decode(pair[1], v.Field(i), key)); err != nil {
			return err
		}
	}
	return nil
}
