// Command generate prints the install manifest for some values, or writes every
// file that is made from the chart.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"unirvqa.io/unirvqa/charts"
)

func main() {
	root := flag.String("write", "", "write the generated files under this root of the repository")
	values := flag.String("values", "", "file of values to lay over the chart's")
	image := flag.String("image", "", "the image, unless the values name one")
	flag.Parse()

	var err error
	if *root != "" {
		err = write(*root)
	} else {
		err = printInstall(*image, *values)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := charts.Files()
	if err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func printInstall(image, valuesFile string) error {
	var overrides [][]byte
	if image != "" {
		overrides = append(overrides, []byte("image: "+strconv.Quote(image)))
	}
	if valuesFile != "" {
		values, err := os.ReadFile(valuesFile)
		if err != nil {
			return err
		}
		overrides = append(overrides, values)
	}
	manifest, err := charts.Install(overrides...)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(manifest)
	return err
}
