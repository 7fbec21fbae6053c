//go:build !purego

#include "textflag.h"

// Invariant: the input has 64 bytes to spare, and the output Lanes values.

// PREPARE takes the width in CX, and its unpacking in AX.
#define PREPARE \
	VMOVDQU      (AX), Y1;   \
	VMOVDQU      32(AX), Y2; \
	MOVL         $-1, AX;    \
	BZHIL        CX, AX, AX; \
	VMOVD        AX, X3;     \
	VPBROADCASTD X3, Y3;     \
	MOVQ         CX, BX;     \
	SHRQ         $1, BX

#define EIGHT \
	VMOVDQU     (SI), X0;               \
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0; \
	VPSHUFB     Y1, Y0, Y0;             \
	VPSRLVD     Y2, Y0, Y0;             \
	VPAND       Y3, Y0, Y0;             \
	ADDQ        CX, SI

// func unpackAVX2(dst []int32, src []byte, width uint, how *unpacking)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ src_base+24(FP), SI
	MOVQ width+48(FP), CX
	MOVQ how+56(FP), AX
	LEAQ (DI)(DX*4), DX
	PREPARE

	PCALIGN $64

more:
	EIGHT
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	CMPQ    DI, DX
	JCS     more
	VZEROUPPER
	RET

// func highestAVX2(src []byte, groups int, width uint, how *unpacking) int32
TEXT ·highestAVX2(SB), NOSPLIT, $0-52
	MOVQ  src_base+0(FP), SI
	MOVQ  groups+24(FP), DX
	MOVQ  width+32(FP), CX
	MOVQ  how+40(FP), AX
	VPXOR Y4, Y4, Y4
	PREPARE

	PCALIGN $64

more:
	EIGHT
	VPMAXSD Y0, Y4, Y4
	DECQ    DX
	JNZ     more

	VEXTRACTI128 $1, Y4, X1
	VPMAXSD      X1, X4, X0
	VPSHUFD      $0x4E, X0, X1
	VPMAXSD      X1, X0, X0
	VPSHUFD      $0xB1, X0, X1
	VPMAXSD      X1, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+48(FP)
	VZEROUPPER
	RET
