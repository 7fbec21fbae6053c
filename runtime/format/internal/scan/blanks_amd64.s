//go:build !purego

#include "textflag.h"

// Invariant: the text's length is a positive multiple of 32, and filled and odd have a bit for each of its bytes.

// func markBlanksAVX2(filled, odd, text []byte)
TEXT ·markBlanksAVX2(SB), NOSPLIT, $0-72
	MOVQ         filled_base+0(FP), DI
	MOVQ         odd_base+24(FP), DX
	MOVQ         text_base+48(FP), SI
	MOVQ         text_len+56(FP), CX
	MOVQ         $0x20, AX
	VMOVQ        AX, X0
	VPBROADCASTB X0, Y0

vector:
	VMOVDQU   (SI), Y1
	VPCMPEQB  Y1, Y0, Y2
	VPCMPGTB  Y1, Y0, Y3 // as signed numbers, the bytes beyond ASCII are below a blank too
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y3, BX
	NOTL      AX
	MOVL      AX, (DI)
	MOVL      BX, (DX)
	ADDQ      $32, SI
	ADDQ      $4, DI
	ADDQ      $4, DX
	SUBQ      $32, CX
	JNZ       vector

	VZEROUPPER
	RET
