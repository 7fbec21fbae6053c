//go:build !purego

#include "textflag.h"

// Invariant: the loop reads the text only, whose length is a positive multiple of 32.

// func continuationsAVX2(s string) int
TEXT ·continuationsAVX2(SB), NOSPLIT, $0-24
	MOVQ         s_base+0(FP), SI
	MOVQ         s_len+8(FP), CX
	XORL         DX, DX
	MOVL         $0xC0, AX        // as signed numbers, only continuation bytes are below it
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1

vector:
	VPCMPGTB  (SI), Y1, Y0
	VPMOVMSKB Y0, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, SI
	SUBQ      $32, CX
	JNZ       vector

	MOVQ DX, ret+16(FP)
	VZEROUPPER
	RET
