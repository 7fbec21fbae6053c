//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: there are from 1 to 64 texts. Sixteen bytes are loaded from the start of one only if it is not empty and
// they are all in its page. The style stands in for any other.

// func shortStringsAVX2(s *style, into *[64]value.Short, texts []string) (left uint64)
TEXT ·shortStringsAVX2(SB), NOSPLIT, $0-48
	MOVQ         s+0(FP), R8
	MOVQ         into+8(FP), DI
	MOVQ         texts_base+16(FP), SI
	MOVQ         texts_len+24(FP), CX
	SHLQ         $4, CX
	VPBROADCASTB style_separator(R8), X4
	VPBROADCASTB style_quote(R8), X5
	MOVL         $13, AX
	VMOVD        AX, X6
	VPBROADCASTB X6, X6
	XORL         R12, R12
	XORL         R13, R13

	// It goes backward, so that each text's bit is shifted into the mask.
text:
	MOVQ -16(SI)(CX*1), AX
	MOVQ -8(SI)(CX*1), DX

	// R9 is not 0 if the text is empty, long, or too near the end of its page. BX is the offset of its last byte.
	LEAQ    -1(DX), BX
	LEAL    15(AX), R9
	XORL    AX, R9
	ANDL    $4096, R9
	CMPQ    BX, $15
	CMOVQCC R8, R9
	TESTQ   R9, R9
	CMOVQNE R8, AX
	CMOVQNE R13, BX

	VMOVDQU (AX), X0
	MOVBLZX (AX), R10
	MOVBLZX (AX)(BX*1), R11
	MOVBLZX style_needsCare(R8)(R10*1), R10
	MOVBLZX style_needsCare(R8)(R11*1), R11
	ORQ     R10, R9
	ORQ     R11, R9

	VPCMPEQB  X4, X0, X1
	VPCMPEQB  X5, X0, X2
	VPMINUB   X6, X0, X3
	VPCMPEQB  X3, X0, X3
	VPOR      X2, X1, X1
	VPOR      X3, X1, X1
	VPMOVMSKB X1, R10
	BZHIL     DX, R10, R10
	ORQ       R10, R9

	VPINSRB $15, DX, X0, X0
	VMOVDQU X0, -16(DI)(CX*1)
	NEGQ    R9
	ADCQ    R12, R12
	SUBQ    $16, CX
	JNZ     text

	MOVQ R12, left+40(FP)
	RET

DATA lineEnds<>+0(SB)/2, $0x0D0A
GLOBL lineEnds<>(SB), RODATA|NOPTR, $2

// Invariant: the text has at least 16 bytes, and dst as many as it has.

// COPY moves 16 bytes, and gathers the marks of separators and line ends in X8, and those of quotes in X9.
#define COPY(at) \
	VMOVDQU  (SI)(at*1), X0; \
	VMOVDQU  X0, (DI)(at*1); \
	VPCMPEQB X4, X0, X1;     \
	VPCMPEQB X6, X0, X2;     \
	VPCMPEQB X7, X0, X3;     \
	VPCMPEQB X5, X0, X0;     \
	VPOR     X2, X1, X1;     \
	VPOR     X3, X1, X1;     \
	VPOR     X1, X8, X8;     \
	VPOR     X0, X9, X9

// func copyLongAVX2(s *style, dst *byte, text string) (holds uint8)
TEXT ·copyLongAVX2(SB), NOSPLIT, $0-33
	MOVQ         s+0(FP), R8
	MOVQ         dst+8(FP), DI
	MOVQ         text_base+16(FP), SI
	MOVQ         text_len+24(FP), CX
	VPBROADCASTB style_separator(R8), X4
	VPBROADCASTB style_quote(R8), X5
	VPBROADCASTB lineEnds<>+0(SB), X6
	VPBROADCASTB lineEnds<>+1(SB), X7
	VPXOR        X8, X8, X8
	VPXOR        X9, X9, X9
	XORL         AX, AX
	SUBQ         $16, CX

next:
	COPY(AX)
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  next
	COPY(CX)

	XORL    AX, AX
	VPTEST  X8, X8
	SETNE   AX
	MOVL    $const_holdsQuote, BX
	VPTEST  X9, X9
	CMOVLNE BX, AX
	MOVB    AX, holds+32(FP)
	RET
