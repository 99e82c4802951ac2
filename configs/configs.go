// Package configs embeds the presets. The first line of each says what it shows.
package configs

import (
	"embed"
	"io/fs"
	"strings"

	"diffuse/internal/check"
)

//go:embed *.yaml
var files embed.FS

// Preset returns the text of a preset, and whether there is one of that name.
func Preset(name string) ([]byte, bool) {
	text, err := files.ReadFile(name + ".yaml")
	return text, err == nil
}

// Presets lists the presets.
func Presets() (presets check.Choices) {
	paths, _ := fs.Glob(files, "*.yaml")
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".yaml")
		text, _ := Preset(name)
		about, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
		presets = append(presets, check.Choice{Name: name, About: strings.TrimSpace(about)})
	}
	return presets
}
