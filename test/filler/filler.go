// Package filler makes knowledge that is large enough to be sharded and
// checkpointed, and still quick to encode, for tests of builds.
package filler

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Sharded is a number of files that leaves work for two shards.
const Sharded = 30

// Files gives count texts of 100 kB by name, the same each time.
func Files(count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		var text strings.Builder
		for text.Len() < 100_000 {
			for range 20 {
				// The tiny tokenizer makes one token of the letter, and one of the long foreign word.
				fmt.Fprintf(&text, "%c %s ", 'a'+random.IntN(26), strings.Repeat("ж", 10))
			}
			text.WriteString("\n\n")
		}
		files[fmt.Sprintf("filler-%03d.txt", i)] = text.String()
	}
	return files
}
