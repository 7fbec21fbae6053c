//go:build !purego

#include "go_asm.h"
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

// Invariant: that of Trim.

// func trimCellsBMI(filled *byte, pairs *[128]uint32, records []Record, offset, width uint32) (empty uint64)
TEXT ·trimCellsBMI(SB), NOSPLIT, $0-56
	MOVQ filled+0(FP), SI
	MOVQ pairs+8(FP), DI
	MOVQ records_base+16(FP), R8
	MOVQ records_len+24(FP), CX
	MOVL offset+40(FP), R9
	MOVL width+44(FP), R10
	XORL R11, R11

record:
	// AX: where the cell starts. BX: how much of it the record has.
	MOVL    (Record_Size-Record__size)(R8)(CX*8), BX
	MOVL    R9, AX
	CMPL    BX, AX
	CMOVLCS BX, AX
	SUBL    AX, BX
	CMPL    R10, BX
	CMOVLCS R10, BX
	ADDL    (Record_Start-Record__size)(R8)(CX*8), AX

	MOVL  AX, DX
	MOVL  AX, R12
	SHRL  $3, DX
	ANDL  $7, R12
	SHRXQ R12, (SI)(DX*1), DX
	BZHIQ BX, DX, DX

	// With no bit set, both counts are 64, and the carry is set.
	LZCNTQ DX, BX
	ADCQ   R11, R11
	TZCNTQ DX, DX
	ANDL   $63, DX
	ADDL   AX, DX
	ADDL   $65, AX
	SUBL   BX, AX
	MOVL   DX, -8(DI)(CX*8)
	MOVL   AX, -4(DI)(CX*8)
	DECQ   CX
	JNZ    record

	MOVQ R11, empty+48(FP)
	RET
