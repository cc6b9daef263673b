package remote_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// corpus is files of about 2 kB of made-up words, in folders of 100.
func corpus(count int) files {
	rng, all := rand.New(rand.NewPCG(1, 2)), files{}
	for i := range count {
		var text strings.Builder
		for text.Len() < 2000 {
			fmt.Fprintf(&text, "w%d ", rng.IntN(5000))
		}
		all[fmt.Sprintf("%03d/%05d.md", i/100, i)] = text.String()
	}
	return all
}

// BenchmarkSources times a check, and a fetch that reads every file in turn.
func BenchmarkSources(b *testing.B) {
	kinds := map[string]func(b *testing.B, all files) (string, secret){
		"git": func(b *testing.B, all files) (string, secret) {
			g := sourcetest.StartGit(b, sourcetest.Loopback)
			g.Commit(all)
			g.Run("repack", "-adq") // as a server keeps it
			return g.URL, g.Secret
		},
		"s3": func(b *testing.B, all files) (string, secret) {
			s := sourcetest.StartS3(b, sourcetest.Loopback)
			s.Put(all)
			return s.URL(""), s.Secret
		},
		"archive": func(b *testing.B, all files) (string, secret) {
			return serve(b, tagged(string(sourcetest.TarGz(b, all)))) + "/a.tar.gz", nil
		},
		"oci": func(b *testing.B, all files) (string, secret) {
			r := sourcetest.StartRegistry(b, sourcetest.Loopback)
			r.PushArchive("latest", all)
			return r.URL, r.Secret
		},
	}
	for name, start := range kinds {
		for _, count := range []int{50, 5000, 50000} {
			b.Run(fmt.Sprint(name, "-", count), func(b *testing.B) {
				arg, secret := start(b, corpus(count))
				b.Run("check", func(b *testing.B) {
					for b.Loop() {
						revision(b, open(b, arg, secret))
					}
				})
				b.Run("fetch", func(b *testing.B) {
					for b.Loop() {
						require.Len(b, contents(b, open(b, arg, secret)), count)
					}
				})
			})
		}
	}
}
