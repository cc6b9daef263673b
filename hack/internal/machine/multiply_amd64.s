#include "textflag.h"

#define VNNI(a, b, c, d) VPDPBUSD Z14, Z15, a; VPDPBUSD Z14, Z15, b; VPDPBUSD Z14, Z15, c; VPDPBUSD Z14, Z15, d
#define ONE(sum) VPMADDUBSW Y14, Y15, Y13; VPADDW Y13, sum, sum
#define AVX2(a, b, c, d) ONE(a); ONE(b); ONE(c); ONE(d)

// func roundsVNNI(n int)
TEXT ·roundsVNNI(SB), NOSPLIT, $0-8
	MOVQ n+0(FP), AX

round:
	VNNI(Z0, Z1, Z2, Z3)
	VNNI(Z4, Z5, Z6, Z7)
	VNNI(Z8, Z9, Z10, Z11)
	DECQ AX
	JG   round
	VZEROUPPER
	RET

// func roundsAVX2(n int)
TEXT ·roundsAVX2(SB), NOSPLIT, $0-8
	MOVQ n+0(FP), AX

round:
	AVX2(Y0, Y1, Y2, Y3)
	AVX2(Y4, Y5, Y6, Y7)
	AVX2(Y8, Y9, Y10, Y11)
	DECQ AX
	JG   round
	VZEROUPPER
	RET
