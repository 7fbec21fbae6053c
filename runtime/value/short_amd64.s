//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: the number of values is a multiple of 4, from 4 to 64. This is the twin of the loop in ShortDecimals.

#define CONSTANT(name, word) \
	DATA name<>+0(SB)/8, $word;  \
	DATA name<>+8(SB)/8, $word;  \
	DATA name<>+16(SB)/8, $word; \
	DATA name<>+24(SB)/8, $word; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

CONSTANT(over10000, 109951163)            // 2^40 / 10000
CONSTANT(tenThousand, 10000)
CONSTANT(over100, 0x147B147B147B147B)     // 2^19 / 100
CONSTANT(hundred, 0x0064006400640064)
CONSTANT(over10, 0x199A199A199A199A)      // 2^16 / 10
CONSTANT(ten, 0x000A000A000A000A)
CONSTANT(eights, 0x0808080808080808)
CONSTANT(eight, 8)
CONSTANT(sixtyFour, 64)
CONSTANT(minus, 0x2D)
CONSTANT(zeroDigits, 0x3030303030303030)

// func shortDecimalsAVX2(into *[64]Short, values []int64, form *shortForm) (long uint64)
TEXT ·shortDecimalsAVX2(SB), NOSPLIT, $0-48
	MOVQ         into+0(FP), DI
	MOVQ         values_base+8(FP), SI
	MOVQ         values_len+16(FP), DX
	MOVQ         form+32(FP), AX
	VPBROADCASTQ shortForm_most(AX), Y8
	VPBROADCASTQ shortForm_whole(AX), Y9
	VPBROADCASTQ shortForm_places(AX), Y10
	VPBROADCASTQ shortForm_point(AX), Y11
	VPBROADCASTQ shortForm_units(AX), Y12
	VPCMPEQB     Y13, Y13, Y13
	VPXOR        Y14, Y14, Y14
	XORL         CX, CX
	XORL         BX, BX

four:
	// Y7: which are negative. Y0: their sizes, of which that of the least int64 is still negative.
	VMOVDQU   (SI)(CX*8), Y0
	VPCMPGTQ  Y0, Y14, Y7
	VPXOR     Y7, Y0, Y0
	VPSUBQ    Y7, Y0, Y0
	VPCMPGTQ  Y8, Y0, Y1
	VPOR      Y0, Y1, Y1
	VMOVMSKPD Y1, AX
	SHLQ      CX, AX
	ORQ       AX, BX

	// Y0: a digit in each byte, by halving each number three times.
	VPMULUDQ over10000<>(SB), Y0, Y1
	VPSRLQ   $40, Y1, Y1
	VPMULUDQ tenThousand<>(SB), Y1, Y2
	VPSUBQ   Y2, Y0, Y0
	VPSLLQ   $32, Y0, Y0
	VPOR     Y1, Y0, Y0
	VPMULHUW over100<>(SB), Y0, Y1
	VPSRLW   $3, Y1, Y1
	VPMULLW  hundred<>(SB), Y1, Y2
	VPSUBW   Y2, Y0, Y0
	VPSLLD   $16, Y0, Y0
	VPOR     Y1, Y0, Y0
	VPMULHUW over10<>(SB), Y0, Y1
	VPMULLW  ten<>(SB), Y1, Y2
	VPSUBW   Y2, Y0, Y0
	VPSLLW   $8, Y0, Y0
	VPOR     Y1, Y0, Y0

	// The whole part makes room for the point.
	VPSRLQ $8, Y0, Y1
	VPAND  Y9, Y1, Y1
	VPAND  Y10, Y0, Y0
	VPOR   Y1, Y0, Y0
	VPOR   Y11, Y0, Y0

	// Y1: the bits of the leading zeros, which are the whole bytes below the lowest bit that is set.
	VPOR     Y12, Y0, Y1
	VPADDQ   Y13, Y1, Y2
	VPANDN   Y2, Y1, Y1
	VPCMPEQB Y13, Y1, Y1
	VPAND    eights<>(SB), Y1, Y1
	VPSADBW  Y14, Y1, Y1
	VPXOR    zeroDigits<>(SB), Y0, Y0
	VPSRLVQ  Y1, Y0, Y0

	// Y0 and Y3: the two words of each text, with its sign and its length.
	VPAND   eight<>(SB), Y7, Y2
	VMOVDQU sixtyFour<>(SB), Y4
	VPSUBQ  Y2, Y4, Y3
	VPSRLVQ Y3, Y0, Y3
	VPSLLVQ Y2, Y0, Y0
	VPAND   minus<>(SB), Y7, Y7
	VPOR    Y7, Y0, Y0
	VPADDQ  Y2, Y4, Y4
	VPSUBQ  Y1, Y4, Y4
	VPSLLQ  $53, Y4, Y4
	VPOR    Y4, Y3, Y3

	VPUNPCKLQDQ  Y3, Y0, Y1
	VPUNPCKHQDQ  Y3, Y0, Y2
	VMOVDQU      X1, (DI)
	VMOVDQU      X2, 16(DI)
	VEXTRACTI128 $1, Y1, 32(DI)
	VEXTRACTI128 $1, Y2, 48(DI)

	ADDQ $64, DI
	ADDQ $4, CX
	CMPQ CX, DX
	JLT  four

	MOVQ BX, long+40(FP)
	VZEROUPPER
	RET
