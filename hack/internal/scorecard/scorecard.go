// Package scorecard prints a benchmark's figures beside their targets.
package scorecard

import (
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/klauspost/cpuid/v2"
)

// Card counts the targets that were checked, and those that were missed.
type Card struct{ checked, missed int }

// Check prints a figure and its target.
func (c *Card) Check(what, figure, target string, met bool) {
	verdict := "ok"
	if c.checked++; !met {
		c.missed, verdict = c.missed+1, "MISSED"
	}
	fmt.Printf("%-62s %-28s %-18s %s\n", what, figure, target, verdict)
}

// Note prints a figure that has no target.
func (c *Card) Note(what, format string, args ...any) {
	fmt.Printf("%-62s %s\n", what, fmt.Sprintf(format, args...))
}

// Exit ends the program with a summary. It fails after an error or a miss.
func (c *Card) Exit(err error) {
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d targets met, on %d cores of %s\n", c.checked-c.missed, c.checked, runtime.NumCPU(), cpuid.CPU.BrandName)
	os.Exit(min(c.missed, 1))
}
