//go:build !purego

#include "textflag.h"
#include "masks_amd64.h"

// Invariant: the loop reads the text only, whose length is a positive multiple of 32.
//
// This is Keiser and Lemire's lookup method. Three nibbles of each pair of bytes each give the set of errors that
// they could be part of, and an error is real if it is in all three:
//
//	01 too short    04 overlong, 3 bytes    10 surrogate            40 overlong, 4 bytes, or too large
//	02 too long     08 too large            20 overlong, 2 bytes    80 two continuation bytes

DATA firstHigh<>+0(SB)/8, $0x0202020202020202
DATA firstHigh<>+8(SB)/8, $0x4915012180808080
GLOBL firstHigh<>(SB), RODATA|NOPTR, $16

DATA firstLow<>+0(SB)/8, $0xCBCBCB8B8383A3E7
DATA firstLow<>+8(SB)/8, $0xCBCBDBCBCBCBCBCB
GLOBL firstLow<>(SB), RODATA|NOPTR, $16

DATA secondHigh<>+0(SB)/8, $0x0101010101010101
DATA secondHigh<>+8(SB)/8, $0x01010101BABAAEE6
GLOBL secondHigh<>(SB), RODATA|NOPTR, $16

// func validAVX2(text []byte) bool
TEXT ·validAVX2(SB), NOSPLIT, $0-25
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), DI
	ADDQ SI, DI

	VBROADCASTI128 firstHigh<>(SB), Y8
	VBROADCASTI128 firstLow<>(SB), Y9
	VBROADCASTI128 secondHigh<>(SB), Y10
	SPLAT(0x0F, X11, Y11)
	SPLAT(0x60, X12, Y12) // leaves the high bit on a byte that leads three or four
	SPLAT(0x70, X13, Y13) // likewise, four
	SPLAT(0x80, X14, Y14)
	VPXOR Y1, Y1, Y1      // the vector before
	VPXOR Y7, Y7, Y7      // errors

	LEAQ -128(DI), DX

	PCALIGN $32
stretch:
	// Four vectors of ASCII need no look, if the last byte before them is ASCII too.
	CMPQ      SI, DX
	JA        last
	VMOVDQU   (SI), Y0
	VPOR      32(SI), Y0, Y0
	VPOR      64(SI), Y0, Y0
	VPOR      96(SI), Y0, Y0
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, BX
	SHRL      $31, BX
	ORL       BX, AX
	LEAQ      128(SI), CX
	JNZ       vector
	VPXOR     Y1, Y1, Y1
	MOVQ      CX, SI
	JMP       stretch

last:
	MOVQ DI, CX
	CMPQ SI, DI
	JAE  done

vector:
	VMOVDQU    (SI), Y0
	VPERM2I128 $0x21, Y0, Y1, Y1
	VPALIGNR   $15, Y1, Y0, Y2 // the bytes one, two and three places back
	VPALIGNR   $14, Y1, Y0, Y3
	VPALIGNR   $13, Y1, Y0, Y4
	VMOVDQA    Y0, Y1

	VPSRLW  $4, Y2, Y5
	VPSRLW  $4, Y0, Y0
	VPAND   Y11, Y5, Y5
	VPAND   Y11, Y2, Y2
	VPAND   Y11, Y0, Y0
	VPSHUFB Y5, Y8, Y5
	VPSHUFB Y2, Y9, Y2
	VPSHUFB Y0, Y10, Y0
	VPAND   Y5, Y2, Y2
	VPAND   Y2, Y0, Y0

	// Two continuation bytes are right exactly where a long character calls for them.
	VPSUBUSB Y12, Y3, Y3
	VPSUBUSB Y13, Y4, Y4
	VPOR     Y4, Y3, Y3
	VPAND    Y14, Y3, Y3
	VPXOR    Y3, Y0, Y0
	VPOR     Y0, Y7, Y7

	ADDQ $32, SI
	CMPQ SI, CX
	JB   vector
	JMP  stretch

done:
	VPTEST Y7, Y7
	SETEQ  ret+24(FP)
	VZEROUPPER
	RET
