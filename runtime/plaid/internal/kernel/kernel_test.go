package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// direction returns integers within limit, whose length is near norm and not above.
func direction(r *rand.Rand, width int, norm, limit float64) []int {
	v, square := make([]float64, width), 0.0
	for i := range v {
		v[i] = math.Pow(r.NormFloat64(), float64(1+2*r.IntN(2)))
		square += v[i] * v[i]
	}
	out := make([]int, width)
	for i := range v {
		out[i] = int(max(-limit, min(limit, v[i]*norm/math.Sqrt(square))))
	}
	return out
}

func TestDotsEqualThePlainSum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, width := range []int{8, 12, 32, 48, 96, 128, MaxWidth} {
		for _, n := range []int{1, 7, 8, 41} {
			var b Block
			b.Reset(width)
			vectors, stored := make([]byte, Padded(n)*width), make([][]int, n)
			for i := range stored {
				stored[i] = direction(r, width, MaxStoredNorm-1, Zero-1)
				for d, v := range stored[i] {
					vectors[i*width+d] = byte(Zero + v)
				}
			}
			want := make([]Scores, n)
			for row := range Lanes {
				q, values := direction(r, width, MaxQueryNorm, 127), make([]int8, width)
				for d := range q {
					if row < 2 { // the two extremes: along a stored vector and against it
						q[d] = stored[0][d] * (2 - 4*row)
					}
					values[d] = int8(q[d])
					for i := range want {
						want[i][row] += int16(q[d] * stored[i][d])
					}
				}
				b.SetRow(row, values)
			}
			for _, set := range Available() {
				got := make([]Scores, Padded(n))
				set.Dots(got, vectors, n, &b)
				if !slices.Equal(got[:n], want) {
					t.Fatalf("%s, width %d, %d vectors:\n got %v\nwant %v", set.Name, width, n, got[0], want[0])
				}
			}
		}
	}
}

func TestUnpackEqualsItsTwin(t *testing.T) {
	r := rand.NewChaCha8([32]byte{2})
	var levels [16]byte
	for _, bits := range []int{2, 4} {
		for n := range 100 {
			packed := make([]byte, n, n+Slack)
			_, _ = r.Read(packed)
			_, _ = r.Read(levels[:])
			size := n * 8 / bits
			want := make([]byte, size, size+Slack)
			portable.Unpack(want, packed, bits, &levels)
			for _, set := range accelerated() {
				got := make([]byte, size+2*Slack)
				set.Unpack(got, packed, bits, &levels)
				if !slices.Equal(got[:size], want) || slices.Max(got[size+Slack:]) != 0 {
					t.Fatalf("%s, %d bytes at %d bits:\n got %v\nwant %v", set.Name, n, bits, got, want)
				}
			}
		}
	}
}

func randomScores(r *rand.Rand, n int) []Scores {
	scores := make([]Scores, n)
	for i := range n * Lanes {
		scores[i/Lanes][i%Lanes] = int16(r.Uint32())
	}
	return scores
}

func randomTokens(r *rand.Rand, n, centroids int) []Token {
	tokens := make([]Token, n)
	for i := range tokens {
		tokens[i] = NewToken(r.IntN(centroids), r.IntN(16), r.IntN(256))
	}
	return tokens
}

func TestKeepLargestEqualsASort(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 100 {
		rows, want := randomScores(r, 1+r.IntN(60)), make([]Scores, 1+r.IntN(20))
		rows[r.IntN(len(rows))] = rows[0]
		empty := slices.Clone(want)
		for lane := range Lanes {
			values := slices.Repeat([]int16{math.MinInt16}, len(want))
			for _, row := range rows {
				values = append(values, row[lane])
			}
			slices.Sort(values)
			for i := range want {
				want[i][lane], empty[i][lane] = values[len(values)-1-i], math.MinInt16
			}
		}
		for _, set := range Available() {
			got := slices.Clone(empty)
			if set.KeepLargest(got, rows); !slices.Equal(got, want) {
				t.Fatalf("%s, %d of %d:\n got %v\nwant %v", set.Name, len(want), len(rows), got, want)
			}
		}
	}
}

func TestReachingFindsEachLanesBestToken(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	table := randomScores(r, 70_000)
	for n := 1; n < 200; n++ {
		tokens, lanes := randomTokens(r, n, len(table)), r.Uint32()|r.Uint32()
		var floors Scores
		portable.MaxRows(&floors, table, tokens)
		var want []Hit
		for i, token := range tokens {
			hit := Hit{Token: uint32(i)}
			for lane, score := range table[Centroid(token)] {
				if score == floors[lane] {
					hit.Lanes |= 1 << lane & lanes
				}
			}
			if hit.Lanes != 0 {
				want = append(want, hit)
			}
		}
		Prefetch(tokens[:n-1])
		for _, set := range Available() {
			if got := set.Reaching(make([]Hit, n), table, tokens, &floors, lanes); !slices.Equal(got, want) {
				t.Fatalf("%s, %d tokens:\n got %v\nwant %v", set.Name, n, got, want)
			}
		}
	}
}

func TestMaximaEqualTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	table := randomScores(r, 70_000) // some numbers reach into a token's upper half
	for n := 1; n < 200; n++ {
		tokens, dots := randomTokens(r, n, len(table)), randomScores(r, n)
		var got, want [2]Scores
		portable.MaxRows(&want[0], table, tokens)
		portable.MaxScaled(&want[1], table, tokens, dots)
		for _, set := range accelerated() {
			set.MaxRows(&got[0], table, tokens)
			set.MaxScaled(&got[1], table, tokens, dots)
			if got != want {
				t.Fatalf("%s, %d tokens:\n got %v\nwant %v", set.Name, n, got, want)
			}
		}
	}
}

func TestAnUnknownKernelIsRefused(t *testing.T) {
	if _, err := Named("sse2"); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Fatalf("got %v, want an error that lists the kernels", err)
	}
}

func BenchmarkDots(b *testing.B) {
	const width, n = 128, 256
	var block Block
	block.Reset(width)
	out, vectors := make([]Scores, n), make([]byte, n*width)
	for _, set := range Available() {
		b.Run(set.Name, func(b *testing.B) {
			for b.Loop() {
				set.Dots(out, vectors, n, &block)
			}
			b.ReportMetric(float64(b.N)*n*width*Lanes/float64(b.Elapsed().Nanoseconds()), "Gmadd/s")
		})
	}
}
