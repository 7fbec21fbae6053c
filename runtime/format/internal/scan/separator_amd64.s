//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: there is a word and a separator. The loop reads 64 bytes for each word, and len(separator)-1 more.

// func findAVX2(words []word, text []byte, separator string)
TEXT ·findAVX2(SB), NOSPLIT, $0-64
	MOVQ         words_base+0(FP), DI
	MOVQ         words_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	MOVQ         separator_base+48(FP), R8
	MOVQ         separator_len+56(FP), R9
	VPBROADCASTB (R8), Y4

word:
	VPCMPEQB (SI), Y4, Y0
	VPCMPEQB 32(SI), Y4, Y1
	LEAQ     -1(R9), DX

next:
	VPBROADCASTB (R8)(DX*1), Y2
	VPCMPEQB     (SI)(DX*1), Y2, Y3
	VPCMPEQB     32(SI)(DX*1), Y2, Y2
	VPAND        Y3, Y0, Y0
	VPAND        Y2, Y1, Y1
	DECQ         DX
	JGT          next

	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, BX
	SHLQ      $32, BX
	ORQ       BX, AX
	MOVQ      AX, word_lineEnds(DI)
	ADDQ      $word__size, DI
	ADDQ      $64, SI
	DECQ      CX
	JNZ       word

	VZEROUPPER
	RET
