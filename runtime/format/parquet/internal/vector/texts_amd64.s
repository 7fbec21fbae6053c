//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: there is a text, and the page has at least 64 bytes. A stride for each text covers it. Its
// capacity goes further, so an empty text at its end does not point to another object.

// func splitAVX2(texts []string, page []byte, stride int) (whole, ascii bool)
TEXT ·splitAVX2(SB), NOSPLIT, $0-58
	MOVQ  texts_base+0(FP), DI
	MOVQ  texts_len+8(FP), CX
	MOVQ  page_base+24(FP), SI
	MOVQ  page_len+32(FP), R8
	MOVQ  stride+48(FP), R10
	MOVQ  SI, BX
	ADDQ  SI, R8
	LEAQ  -64(R8), R9
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	MOVB  $0, whole+56(FP)
	ADDQ  $4, SI

	PCALIGN $64

text:
	// SI is past the length.
	CMPQ       SI, R8
	JHI        done
	MOVL       -4(SI), AX
	MOVQ       SI, (DI)
	MOVQ       AX, 8(DI)
	ADDQ       $4, SI
	ADDQ       AX, SI
	ADDQ       $16, DI
	PREFETCHT0 1024(BX)
	VPOR       (BX), Y0, Y0
	VPOR       32(BX), Y1, Y1
	ADDQ       R10, BX
	CMPQ       BX, R9
	CMOVQHI    R9, BX
	DECQ       CX
	JNZ        text
	SUBQ       $4, SI
	CMPQ       SI, R8
	SETLS      whole+56(FP)

done:
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	SETEQ     ascii+57(FP)
	VZEROUPPER
	RET

// Invariant: the page is whole texts, there is a code for each, and the table has an empty entry.

// A load from within this has ones in its first bytes.
DATA ones<>+0(SB)/8, $-1
DATA ones<>+8(SB)/8, $-1
DATA ones<>+16(SB)/8, $-1
DATA ones<>+24(SB)/8, $-1
GLOBL ones<>(SB), RODATA|NOPTR, $64

// func findKeysAVX2(codes []int32, page []byte, table []int32, width int, keys []Key, salts *[8]uint32) (count, size int)
TEXT ·findKeysAVX2(SB), NOSPLIT, $0-128
	MOVQ    codes_base+0(FP), DI
	MOVQ    page_base+24(FP), SI
	MOVQ    page_len+32(FP), R8
	ADDQ    SI, R8
	MOVQ    table_base+48(FP), R9
	MOVQ    table_len+56(FP), R10
	DECQ    R10
	MOVQ    width+72(FP), R11
	NEGQ    R11
	MOVQ    keys_base+80(FP), R12
	MOVQ    salts+104(FP), AX
	VMOVDQU (AX), Y3
	MOVQ    $0x9E3779B97F4A7C15, R13
	LEAQ    ones<>+const_LongestKey(SB), R14
	XORL    DX, DX
	JMP     test

	PCALIGN $32

text:
	MOVL         (SI), CX
	CMPL         CX, $const_LongestKey
	JHI          done
	MOVQ         R14, AX
	SUBQ         CX, AX
	VMOVDQU      (SI), Y0
	VPAND        (AX), Y0, Y0
	VPADDD       Y3, Y0, Y1
	VPSRLQ       $32, Y1, Y2
	VPMULUDQ     Y2, Y1, Y1
	VEXTRACTI128 $1, Y1, X2
	VPADDQ       X2, X1, X1
	VPSHUFD      $0x4E, X1, X2
	VPADDQ       X2, X1, X1
	VMOVQ        X1, AX
	MOVQ         AX, BX
	SHRQ         $32, BX
	XORQ         BX, AX
	IMULQ        R13, AX
	SHRXQ        R11, AX, AX

probe:
	MOVL   (R9)(AX*4), BX
	SUBL   $1, BX
	JCS    done
	MOVL   BX, (DI)(DX*4)
	SHLQ   $5, BX
	VPXOR  (R12)(BX*1), Y0, Y1
	VPTEST Y1, Y1
	JNE    other
	INCQ   DX
	LEAQ   4(SI)(CX*1), SI

test:
	CMPQ SI, R8
	JCS  text

done:
	SUBQ page_base+24(FP), SI
	MOVQ DX, count+112(FP)
	MOVQ SI, size+120(FP)
	VZEROUPPER
	RET

other:
	INCQ AX
	ANDQ R10, AX
	JMP  probe
