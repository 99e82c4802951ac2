package main

import (
	"os"

	"github.com/spf13/cobra"

	"diffuse/internal/data"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config [SOURCE]",
		Short: "Print the whole resolved config as YAML",
		Long:  "Check a config and print every setting, as YAML that --config accepts. A data file is not read.",
		Example: `  diffuse config > mine.yaml
  diffuse config ddpm --set seed=3`,
	}
	source := addConfigFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := source.load(args)
		if err == nil && c.Data.File == "" {
			_, err = prepare(c)
		}
		if err != nil {
			return err
		}
		notes(c.Unused(data.NamesPicture(c.Data.File)))
		_, err = os.Stdout.Write(c.YAML())
		return err
	}
	return cmd
}
