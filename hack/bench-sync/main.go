// Command bench-sync measures what keeping an index current costs. All parts but
// drift run the built program with the tiny encoder.
//
//	go run ./hack/bench-sync [edit] [scale] [kill] [drift]
package main

import "unirvqa.io/unirvqa/hack/internal/workbench"

type bench struct{ workbench.Bench }

func main() {
	var b bench
	b.Main("bench-sync", []workbench.Part{
		{Name: "edit", Run: b.edit}, {Name: "scale", Run: b.scale}, {Name: "kill", Run: b.kill}, {Name: "drift", Run: b.drift},
	})
}
