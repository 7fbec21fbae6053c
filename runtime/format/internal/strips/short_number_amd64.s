//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: that of the strip, for a number of rows that is a positive multiple of 4, and fits a batch.

// LOAD puts the bounds of two rows' cells in one vector, and their first eight bytes in another.
#define LOAD(i, bounds, words) \
	MOVL    (i*Row__size+Row_First)(R8), AX;     \
	MOVL    ((i+1)*Row__size+Row_First)(R8), BX; \
	VMOVQ   (DI)(AX*4), bounds;                  \
	VPINSRQ $1, (DI)(BX*4), bounds, bounds;      \
	MOVL    (DI)(AX*4), AX;                      \
	MOVL    (DI)(BX*4), BX;                      \
	VMOVQ   (SI)(AX*1), words;                   \
	VPINSRQ $1, (SI)(BX*1), words, words

#define SPLAT(value, x, y) \
	MOVQ         $value, AX; \
	VMOVQ        AX, x;      \
	VPBROADCASTQ x, y

// func shortNumbersAVX2(s *Strip, rows []Row, n *shortNumber, into *ints) (read uint64)
TEXT ·shortNumbersAVX2(SB), NOSPLIT, $32-56
	MOVQ s+0(FP), AX
	MOVQ Strip_text(AX), SI
	MOVQ Strip_bounds(AX), DI
	MOVQ into+40(FP), R10
	MOVQ rows_base+8(FP), R8
	XORL CX, CX
	XORL R12, R12

	SPLAT(0x010A010A010A010A, X4, Y4) // tens and units
	SPLAT(0x0001006400010064, X5, Y5) // hundreds and pairs
	SPLAT(10000, X6, Y6)
	SPLAT(0x3000000000000000, X7, Y7) // a '0' in the top byte
	VMOVDQU      Y7, (SP)
	SPLAT(64, X7, Y7)
	MOVQ         n+32(FP), AX
	VPBROADCASTQ shortNumber_template(AX), Y8
	VPBROADCASTQ shortNumber_limit(AX), Y9
	VPBROADCASTQ shortNumber_whole(AX), Y10
	VPBROADCASTQ shortNumber_shortest(AX), Y11
	VPBROADCASTQ shortNumber_longest(AX), Y12
	VPCMPEQB     Y13, Y13, Y13
	VPXOR        Y14, Y14, Y14

four:
	LOAD(0, X0, X1)
	LOAD(2, X2, X3)
	VINSERTI128 $1, X2, Y0, Y0
	VINSERTI128 $1, X3, Y1, Y1

	// Y0: the length of each text.
	VPSLLQ $32, Y0, Y2
	VPSUBQ Y2, Y0, Y0
	VPSRLQ $32, Y0, Y0
	VPADDQ Y13, Y0, Y0

	// Y3: too short, too long, or with a leading zero.
	VPSLLQ   $56, Y1, Y2
	VPCMPEQQ (SP), Y2, Y2
	VPCMPGTQ Y11, Y0, Y3
	VPAND    Y2, Y3, Y3
	VPCMPGTQ Y0, Y11, Y2
	VPOR     Y2, Y3, Y3
	VPCMPGTQ Y12, Y0, Y2
	VPOR     Y2, Y3, Y3

	// Y1: the digits, at the end of their word.
	VPSLLQ  $3, Y0, Y0
	VPSUBQ  Y0, Y7, Y0
	VPSLLVQ Y0, Y1, Y1
	VPSLLVQ Y0, Y13, Y2
	VPXOR   Y8, Y1, Y1
	VPAND   Y2, Y1, Y1

	VPSUBUSB  Y9, Y1, Y2
	VPCMPEQQ  Y14, Y2, Y2
	VPANDN    Y2, Y3, Y3
	VMOVMSKPD Y3, AX
	SHLQ      CX, AX
	ORQ       AX, R12

	// The whole part closes up over the mark, and the digits are added up in pairs.
	VPAND      Y10, Y1, Y2
	VPXOR      Y2, Y1, Y1
	VPSLLQ     $8, Y2, Y2
	VPOR       Y2, Y1, Y1
	VPMADDUBSW Y4, Y1, Y1
	VPMADDWD   Y5, Y1, Y1
	VPMULUDQ   Y6, Y1, Y2
	VPSRLQ     $32, Y1, Y1
	VPADDQ     Y2, Y1, Y1
	VMOVDQU    Y1, (R10)(CX*8)

	ADDQ $(4*Row__size), R8
	ADDQ $4, CX
	CMPQ CX, rows_len+16(FP)
	JLT  four

	MOVQ R12, read+48(FP)
	VZEROUPPER
	RET
