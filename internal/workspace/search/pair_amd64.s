#include "textflag.h"

// SPREAD copies the byte in AX to all of a vector register.
#define SPREAD(X) \
	IMULL  $0x01010101, AX \
	MOVD   AX, X           \
	PSHUFD $0, X, X

// COMPARE sets the bytes of X for those of 16 places that hold the pair.
#define COMPARE(OFFSET, X, Y) \
	MOVOU   OFFSET(SI)(AX*1), X \
	MOVOU   OFFSET(DI)(AX*1), Y \
	POR     X2, X               \
	POR     X2, Y               \
	PCMPEQB X0, X               \
	PCMPEQB X1, Y               \
	PAND    Y, X

// func skipBlocks(xs, ys []byte, x, y, mask byte) int
// It needs only SSE2, which every amd64 processor has.
TEXT ·skipBlocks(SB), NOSPLIT, $0-64
	MOVBLZX x+48(FP), AX
	SPREAD(X0)
	MOVBLZX y+49(FP), AX
	SPREAD(X1)
	MOVBLZX mask+50(FP), AX
	SPREAD(X2)
	MOVQ    xs_base+0(FP), SI
	MOVQ    ys_base+24(FP), DI
	MOVQ    xs_len+8(FP), CX
	ANDQ    $-32, CX
	XORQ    AX, AX

loop:
	CMPQ     AX, CX
	JAE      done
	COMPARE(0, X3, X4)
	COMPARE(16, X5, X6)
	POR      X3, X5
	PMOVMSKB X5, DX
	TESTL    DX, DX
	JNZ      found
	ADDQ     $32, AX
	JMP      loop

found:
	// The first half's hits, or else the second's, which DX then has alone.
	PMOVMSKB X3, BX
	SHLL     $16, DX
	ORL      BX, DX
	BSFL     DX, DX
	ADDQ     DX, AX

done:
	MOVQ AX, ret+56(FP)
	RET
