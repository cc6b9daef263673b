package main

import "fmt"

const (
	// neonBytes is the size of a vector register.
	neonBytes     = 16
	scoresVectors = scoresBytes / neonBytes
)

func writeNEON() error {
	var a arm
	a.dots()
	a.unpack(2)
	a.unpack(4)
	a.maxRows()
	a.maxScaled()
	a.keepLargest()
	a.reaching()
	a.prefetch()
	return a.save()
}

// dots multiplies four vectors by half of the query block, four columns a step.
// Stored bytes are below 128, so SDOT may take them as signed.
func (a *arm) dots() {
	const tile, parts = 4, stepBytes / 2 / neonBytes
	a.begin("dots", "out []Scores, vectors []byte, query []int8, bias *Scores")
	out, count, vectors := a.base("out"), a.length("out"), a.base("vectors")
	query, width, stride := a.base("query"), a.length("query"), a.clone(fmt.Sprint("$", stepBytes))
	sums, rows, values, bias := vecs(0, tile*parts), vecs(16, parts), vecs(20, tile), vecs(24, scoresVectors)
	a.emit("VLD1 (%s), %s", a.pointer("bias"), list(bias))
	a.emit("LSR $5, %s", width)
	q, columns, next := a.register(), a.register(), [tile]string{a.register(), a.register(), a.register(), a.register()}

	a.repeat("tile", count, tile, func() {
		for half := range 2 {
			for _, sum := range sums {
				a.emit("VMOVI $0, V%d.B16", sum)
			}
			a.emit("ADD $%d, %s, %s", half*stepBytes/2, query, q)
			a.emit("MOVD %s, %s", width, columns)
			a.emit("MOVD %s, %s", vectors, next[0])
			for t := 1; t < tile; t++ {
				a.emit("ADD %s, %s, %s", width, next[t-1], next[t])
			}
			a.repeat(fmt.Sprint("step", half), columns, 4, func() {
				a.emit("VLD1.P (%s)(%s), %s", q, stride, list(rows))
				for t, v := range values {
					a.emit("FMOVS.P 4(%s), F%d", next[t], v)
					for p, r := range rows {
						a.sdot(sums[t*parts+p], r, v)
					}
				}
			})
			for i := 0; i < len(sums); i += 2 {
				part := half*parts/2 + i%parts/2
				a.emit("VUZP1 V%d.H8, V%d.H8, V%[2]d.H8", sums[i+1], sums[i])
				a.emit("VADD V%d.H8, V%d.H8, V%[2]d.H8", bias[part], sums[i])
				a.emit("FMOVQ F%d, %d(%s)", sums[i], i/parts*scoresBytes+part*neonBytes, out)
			}
		}
		a.emit("ADD $%d, %s", tile*scoresBytes, out)
		a.emit("MOVD %s, %s", next[tile-1], vectors)
	})
	a.emit("RET")
}

// unpack looks up each field of 16 bytes in a register of its own, and the store interleaves them.
func (a *arm) unpack(bits int) {
	a.begin(fmt.Sprint("unpack", bits), "out []byte, packed []byte, levels *[16]byte")
	out, packed, count := a.base("out"), a.base("packed"), a.length("packed")
	const levels, mask vec = 4, 5
	fields := vecs(0, 8/bits)
	a.emit("VLD1 (%s), [V%d.B16]", a.pointer("levels"), levels)
	a.emit("VMOVI $%d, V%d.B16", 1<<bits-1, mask)
	a.repeat("next", count, neonBytes, func() {
		a.emit("VLD1.P %d(%s), [V%d.B16]", neonBytes, packed, fields[0])
		for i := 1; i < len(fields); i++ {
			a.emit("VUSHR $%d, V%d.B16, V%d.B16", i*bits, fields[0], fields[i])
		}
		for i, field := range fields {
			if i < len(fields)-1 {
				a.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", mask, field)
			}
			a.emit("VTBL V%d.B16, [V%d.B16], V%[1]d.B16", field, levels)
		}
		a.emit("VST%d.P %s, %d(%s)", len(fields), list(fields), len(fields)*neonBytes, out)
	})
	a.emit("RET")
}

// eachRow hands body each token, and its centroid's row of the table in V4 to V7.
func (a *arm) eachRow(body func(token string, row []vec)) {
	table, tokens, count := a.base("table"), a.base("tokens"), a.length("tokens")
	token, address, row := a.register(), a.register(), vecs(4, scoresVectors)
	a.repeat("token", count, 1, func() {
		a.emit("MOVWU.P 4(%s), %s", tokens, token)
		a.emit("AND $%#x, %s, %s", centroidMask, token, address)
		a.emit("ADD %s<<6, %s, %[1]s", address, table)
		a.emit("VLD1 (%s), %s", address, list(row))
		body(token, row)
	})
}

// overTokens stores in best the largest of the tokens' rows of the table, after
// adjust has changed each in place. It keeps V0 to V7 for itself.
func (a *arm) overTokens(adjust func(token string, row []vec)) {
	best, least := vecs(0, scoresVectors), a.clone("$0x8000")
	for _, v := range best {
		a.emit("VDUP %s, V%d.H8", least, v)
	}
	a.eachRow(func(token string, row []vec) {
		adjust(token, row)
		for i, v := range row {
			a.smax(best[i], best[i], v)
		}
	})
	a.emit("VST1 %s, (%s)", list(best), a.pointer("best"))
	a.emit("RET")
}

func (a *arm) maxRows() {
	a.begin("maxRows", "best *Scores, table []Scores, tokens []Token")
	a.overTokens(func(string, []vec) {})
}

func (a *arm) maxScaled() {
	a.begin("maxScaled", "best *Scores, table []Scores, tokens []Token, dots []Scores")
	dots, step, weight := a.base("dots"), a.clone(fmt.Sprint("$", centroidStep)), a.register()
	const centroidWeight, residualWeight vec = 12, 13
	a.overTokens(func(token string, row []vec) {
		residuals := vecs(8, len(row))
		a.emit("VLD1.P %d(%s), %s", scoresBytes, dots, list(residuals))
		a.emit("UBFX $20, %s, $4, %s", token, weight)
		a.emit("MUL %s, %s", step, weight)
		a.emit("VDUP %s, V%d.H8", weight, centroidWeight)
		a.emit("LSR $24, %s, %s", token, weight)
		a.emit("LSL $7, %s", weight)
		a.emit("VDUP %s, V%d.H8", weight, residualWeight)
		for i, v := range row {
			a.sqrdmulh(v, v, centroidWeight)
			a.sqrdmulh(residuals[i], residuals[i], residualWeight)
			a.sqadd(v, v, residuals[i])
		}
	})
}

func (a *arm) keepLargest() {
	a.begin("keepLargest", "top []Scores, rows []Scores")
	top, places, rows, count := a.base("top"), a.length("top"), a.base("rows"), a.length("rows")
	falling, held, larger := vecs(0, scoresVectors), vecs(4, scoresVectors), vecs(8, scoresVectors)
	a.repeat("row", count, 1, func() {
		a.emit("VLD1.P %d(%s), %s", scoresBytes, rows, list(falling))
		place, left := a.clone(top), a.clone(places)
		a.repeat("place", left, 1, func() {
			a.emit("VLD1 (%s), %s", place, list(held))
			for i, v := range falling {
				a.smax(larger[i], held[i], v)
				a.smin(v, held[i], v)
			}
			a.emit("VST1.P %s, %d(%s)", list(larger), scoresBytes, place)
		})
	})
	a.emit("RET")
}

// reaching makes a mask by giving each lane's byte its own bit, and adding bytes in pairs.
func (a *arm) reaching() {
	a.beginWith("reachingNEON", "hits []Hit, table []Scores, tokens []Token, floors *Scores, lanes uint32", "int")
	const bits vec = 8
	hits, floors := a.base("hits"), vecs(0, scoresVectors)
	found, position, lanes, mask := a.clone("$0"), a.clone("$0"), a.register(), a.clone("$0x8040201008040201")
	a.emit("VDUP %s, V%d.D2", mask, bits)
	a.emit("MOVWU lanes+%d(FP), %s", a.offsets["lanes"], lanes)
	a.emit("VLD1 (%s), %s", a.pointer("floors"), list(floors))
	a.eachRow(func(_ string, row []vec) {
		for i, v := range row {
			a.cmge(v, v, floors[i])
		}
		for i := 0; i < len(row); i += 2 {
			a.emit("VUZP1 V%d.B16, V%d.B16, V%[2]d.B16", row[i+1], row[i])
			a.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", bits, row[i])
		}
		for _, upper := range []vec{row[2], row[0], row[0]} {
			a.emit("VADDP V%d.B16, V%d.B16, V%[2]d.B16", upper, row[0])
		}
		a.emit("VMOV V%d.S[0], %s", row[0], mask)
		a.emit("ANDS %s, %s", lanes, mask)
		a.emit("ORR %s<<32, %s, %[1]s", mask, position)
		a.emit("MOVD %s, (%s)(%s<<3)", mask, hits, found)
		a.emit("CINC NE, %s, %[1]s", found)
		a.emit("ADD $1, %s", position)
	})
	a.emit("MOVD %s, ret+%d(FP)", found, a.offsets["ret"])
	a.emit("RET")
}

func (a *arm) prefetch() {
	a.beginWith("prefetch", "data []byte", "")
	next, count := a.base("data"), a.length("data")
	a.repeat("line", count, cacheLine, func() {
		a.emit("PRFM (%s), PLDL1KEEP", next)
		a.emit("ADD $%d, %s", cacheLine, next)
	})
	a.emit("RET")
}
