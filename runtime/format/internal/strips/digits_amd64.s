//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: that of the strip, whose bounds are pairs, for a number of rows that is positive and fits a batch.

// From the offset n on, this is the shuffle that moves the first n bytes to the end of a vector, behind zeros.
DATA toEnd<>+0(SB)/8, $0x8080808080808080
DATA toEnd<>+8(SB)/8, $0x8080808080808080
DATA toEnd<>+16(SB)/8, $0x0706050403020100
DATA toEnd<>+24(SB)/8, $0x0F0E0D0C0B0A0908
GLOBL toEnd<>(SB), RODATA|NOPTR, $32

#define SPLAT(value, x) \
	MOVQ         $value, AX; \
	VMOVQ        AX, x;      \
	VPBROADCASTQ x, x

// func digitsAVX2(s *Strip, rows, leave int, into *ints) (read uint64)
TEXT ·digitsAVX2(SB), NOSPLIT, $0-40
	MOVQ s+0(FP), AX
	MOVQ Strip_text(AX), SI
	MOVQ Strip_bounds(AX), DI
	MOVQ rows+8(FP), CX
	MOVQ leave+16(FP), R8
	MOVQ into+24(FP), R10
	LEAQ toEnd<>(SB), R9
	ADDL $2, R8
	XORL R11, R11

	SPLAT(0x3030303030303030, X2)
	SPLAT(0x7676767676767676, X3) // what takes 10 to the sign bit
	SPLAT(0x010A010A010A010A, X4) // tens and units
	SPLAT(0x0001006400010064, X5) // hundreds and pairs
	SPLAT(0x0001271000012710, X6) // ten thousands and fours

row:
	// BX: one less than the number of digits. DX: not 0 if that is out of range.
	MOVL -8(DI)(CX*8), AX
	MOVL -4(DI)(CX*8), BX
	SUBL AX, BX
	SUBL R8, BX
	MOVL BX, DX
	SHRL $4, DX
	ANDL $15, BX

	VMOVDQU   (SI)(AX*1), X0
	VPSUBB    X2, X0, X0
	VPSHUFB   1(R9)(BX*1), X0, X0
	VPADDUSB  X3, X0, X1
	VPMOVMSKB X1, AX
	ORL       DX, AX
	CMPL      AX, $1
	ADCQ      R11, R11

	VPMADDUBSW X4, X0, X0
	VPMADDWD   X5, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X6, X0, X0
	VMOVQ      X0, AX
	MOVL       AX, BX
	SHRQ       $32, AX
	IMULQ      $100000000, BX
	ADDQ       BX, AX
	MOVQ       AX, -8(R10)(CX*8)
	DECQ       CX
	JNZ        row

	MOVQ R11, read+32(FP)
	RET
