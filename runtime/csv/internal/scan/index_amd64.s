//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: the loop reads text[from:to] only. It writes one word for every 64 bytes, and at most 12 entries
// past the last real one of bounds and 2 past that of breaks, which is within their spill.

// MATCH sets a bit of mask for each byte of Y0:Y1 that equals the pattern.
#define MATCH(pattern, mask) \
	VPCMPEQB  pattern, Y0, Y2; \
	VPCMPEQB  pattern, Y1, Y3; \
	VPMOVMSKB Y2, mask;        \
	VPMOVMSKB Y3, AX;          \
	SHLQ      $32, AX;         \
	ORQ       AX, mask

// AFTER shifts a mask by one byte into dst, through the carry of the state.
#define AFTER(mask, carry, dst) \
	MOVQ  carry(R11), dst;     \
	LEAQ  (dst)(mask*2), dst;  \
	RORXQ $63, mask, AX;       \
	ANDL  $1, AX;              \
	MOVQ  AX, carry(R11)

// BOUND stores the offset after the lowest cell end of BX, and clears that bit.
#define BOUND(slot) \
	TZCNTQ BX, AX;          \
	BLSRQ  BX, BX;          \
	ADDL   DX, AX;          \
	MOVL   AX, (slot*4)(R13)

// BREAK stores the index in bounds of the lowest record end of R12, and clears that bit.
#define BREAK(slot) \
	BLSMSKQ R12, AX;          \
	BLSRQ   R12, R12;         \
	ANDQ    BX, AX;           \
	POPCNTQ AX, AX;           \
	LEAL    -1(R8)(AX*1), AX; \
	MOVL    AX, (slot*4)(R13)

// func indexAVX2(s *state, text []byte, from, to int, bounds, breaks []uint32, words []word)
TEXT ·indexAVX2(SB), NOSPLIT, $0-120
	MOVQ s+0(FP), R11
	MOVQ text_base+8(FP), SI
	MOVQ from+32(FP), DX
	MOVQ bounds_base+48(FP), DI
	MOVQ state_bounds(R11), R8
	MOVQ breaks_base+72(FP), R9
	MOVQ state_breaks(R11), AX
	LEAQ (R9)(AX*4), R9
	MOVQ DX, R10
	SHRQ $6, R10
	IMULQ $word__size, R10
	ADDQ words_base+96(FP), R10
	INCQ DX                       // a cell starts one byte after the end of the last

	VPBROADCASTB state_separator(R11), Y8
	VPBROADCASTB state_quote(R11), Y9
	MOVL         $0x0D, AX
	VMOVD        AX, X10
	VPBROADCASTB X10, Y10
	MOVL         $0x0A, AX
	VMOVD        AX, X11
	VPBROADCASTB X11, Y11
	VPCMPEQB     X12, X12, X12    // a carry-less product with all ones is a prefix XOR
	VPXOR        Y13, Y13, Y13    // the OR of every byte

	PCALIGN $32
word:
	VMOVDQU -1(SI)(DX*1), Y0
	VMOVDQU 31(SI)(DX*1), Y1
	VPOR    Y0, Y13, Y13
	VPOR    Y1, Y13, Y13
	MATCH(Y9, CX)
	MATCH(Y10, R13)
	MATCH(Y11, R12)
	MATCH(Y8, BX)
	ANDQ       state_quoting(R11), CX
	VMOVQ      CX, X4
	VPCLMULQDQ $0, X12, X4, X4

	// Line ends: every CR, and every LF that does not follow one.
	AFTER(R13, state_afterCR, R14)
	ANDNQ   R12, R14, R14
	ORQ     R13, R14
	MOVQ    R14, word_lineEnds(R10)
	POPCNTQ R14, R14
	MOVL    state_lines(R11), AX
	MOVL    AX, word_lines(R10)
	ADDL    R14, AX
	MOVL    AX, state_lines(R11)
	ORQ     R13, R12
	ORQ     R12, BX

	// R13: inside quotes.
	VMOVQ X4, R13
	XORQ  state_inside(R11), R13
	MOVQ  R13, AX
	SARQ  $63, AX
	MOVQ  AX, state_inside(R11)
	ANDNQ R12, R13, R12

	// An opening quote must follow an edge (R14), and an edge must follow a closing quote.
	MOVQ    BX, R14
	ORQ     CX, R14
	ANDNQ   BX, R13, BX
	AFTER(R14, state_afterEdge, R15)
	ANDNQ   CX, R15, R15
	ANDQ    R13, R15
	ORQ     R15, state_irregular(R11)
	ANDNQ   CX, R13, R13
	AFTER(R13, state_afterClose, R15)
	ANDNQ   R15, R14, R14
	ORQ     R14, state_irregular(R11)
	ANDQ    R15, CX
	POPCNTQ CX, CX
	MOVL    state_doubled(R11), AX
	MOVL    AX, word_doubled(R10)
	ADDL    CX, AX
	MOVL    AX, state_doubled(R11)

	TESTQ BX, BX
	JZ    next

	// Storing more entries than there are costs less than a branch that cannot be predicted.
	POPCNTQ R12, AX
	MOVQ    R9, R13
	LEAQ    (R9)(AX*4), R9

breaks:
	BREAK(0)
	BREAK(1)
	ADDQ  $8, R13
	TESTQ R12, R12
	JNZ   breaks

	POPCNTQ BX, AX
	LEAQ    (DI)(R8*4), R13
	ADDQ    AX, R8

bounds:
	BOUND(0)
	BOUND(1)
	BOUND(2)
	BOUND(3)
	BOUND(4)
	BOUND(5)
	BOUND(6)
	BOUND(7)
	BOUND(8)
	BOUND(9)
	BOUND(10)
	BOUND(11)
	ADDQ  $48, R13
	TESTQ BX, BX
	JNZ   bounds

next:
	ADDQ $word__size, R10
	ADDQ $64, DX
	CMPQ DX, to+40(FP)
	JLT  word

	MOVQ      R8, state_bounds(R11)
	SUBQ      breaks_base+72(FP), R9
	SHRQ      $2, R9
	MOVQ      R9, state_breaks(R11)
	VPMOVMSKB Y13, AX
	ORQ       AX, state_high(R11)
	VZEROUPPER
	RET
