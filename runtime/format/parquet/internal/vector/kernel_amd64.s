//go:build !purego

#include "textflag.h"

// Invariant: each kernel is given what the comment on its portable twin asks for.

#define ORDERED(from, Y) \
	VMOVDQU  from, Y;    \
	VPCMPGTQ Y, Y7, Y4;  \
	VPAND    Y6, Y4, Y4; \
	VPXOR    Y4, Y, Y

// func extremesAVX2(lanes *[2][4]int64, values []int64, flip int64)
TEXT ·extremesAVX2(SB), NOSPLIT, $0-40
	MOVQ         values_base+8(FP), SI
	MOVQ         values_len+16(FP), CX
	MOVQ         flip+32(FP), AX
	VMOVQ        AX, X6
	VPBROADCASTQ X6, Y6
	VPXOR        Y7, Y7, Y7
	ORDERED((SI), Y0)
	VMOVDQU      Y0, Y1

more:
	// Two vectors are put in order first, so each needs to be compared with only one of the extremes.
	ORDERED((SI), Y2)
	ORDERED(32(SI), Y3)
	VPCMPGTQ  Y3, Y2, Y4
	VPBLENDVB Y4, Y3, Y2, Y5
	VPBLENDVB Y4, Y2, Y3, Y3
	VPCMPGTQ  Y5, Y0, Y4
	VPBLENDVB Y4, Y5, Y0, Y0
	VPCMPGTQ  Y1, Y3, Y4
	VPBLENDVB Y4, Y3, Y1, Y1
	ADDQ      $64, SI
	SUBQ      $8, CX
	JNZ       more

	MOVQ    lanes+0(FP), DI
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VZEROUPPER
	RET

#define CLEAR(at) \
	VMOVDQU X1, (at)(DI);     \
	VMOVDQU X1, (at+16)(DI);  \
	VMOVDQU X1, (at+32)(DI);  \
	VMOVDQU X1, (at+48)(DI);  \
	VMOVDQU X1, (at+64)(DI);  \
	VMOVDQU X1, (at+80)(DI);  \
	VMOVDQU X1, (at+96)(DI);  \
	VMOVDQU X1, (at+112)(DI)

#define PAIR8(i) \
	MOVL    (4*i)(BX), AX;      \
	MOVL    (4*i+4)(BX), CX;    \
	VMOVQ   (SI)(AX*8), X0;     \
	VMOVHPS (SI)(CX*8), X0, X0; \
	VMOVDQU X0, (8*i)(DI)

// func gather8AVX2(into unsafe.Pointer, present uint64, values unsafe.Pointer, codes []int32)
TEXT ·gather8AVX2(SB), NOSPLIT, $0-48
	MOVQ into+0(FP), DI
	MOVQ present+8(FP), DX
	MOVQ values+16(FP), SI
	MOVQ codes_base+24(FP), BX
	CMPQ DX, $-1
	JNE  sparse
	MOVL $4, DX

full:
	PAIR8(0)
	PAIR8(2)
	PAIR8(4)
	PAIR8(6)
	PAIR8(8)
	PAIR8(10)
	PAIR8(12)
	PAIR8(14)
	ADDQ $64, BX
	ADDQ $128, DI
	DECL DX
	JNZ  full
	RET

sparse:
	VPXOR X1, X1, X1
	CLEAR(0)
	CLEAR(128)
	CLEAR(256)
	CLEAR(384)
	TESTQ DX, DX
	JZ    done

	PCALIGN $32

one:
	MOVL   (BX), AX
	TZCNTQ DX, CX
	MOVQ   (SI)(AX*8), AX
	MOVQ   AX, (DI)(CX*8)
	ADDQ   $4, BX
	BLSRQ  DX, DX
	JNZ    one

done:
	RET

#define ONE16(i) \
	MOVL    (4*i)(BX), AX;  \
	ADDQ    AX, AX;         \
	VMOVDQU (SI)(AX*8), X0; \
	VMOVDQU X0, (16*i)(DI)

// func gather16AVX2(into unsafe.Pointer, present uint64, values unsafe.Pointer, codes []int32)
TEXT ·gather16AVX2(SB), NOSPLIT, $0-48
	MOVQ into+0(FP), DI
	MOVQ present+8(FP), DX
	MOVQ values+16(FP), SI
	MOVQ codes_base+24(FP), BX
	CMPQ DX, $-1
	JNE  sparse
	MOVL $8, DX

full:
	ONE16(0)
	ONE16(1)
	ONE16(2)
	ONE16(3)
	ONE16(4)
	ONE16(5)
	ONE16(6)
	ONE16(7)
	ADDQ $32, BX
	ADDQ $128, DI
	DECL DX
	JNZ  full
	RET

sparse:
	VPXOR X1, X1, X1
	CLEAR(0)
	CLEAR(128)
	CLEAR(256)
	CLEAR(384)
	CLEAR(512)
	CLEAR(640)
	CLEAR(768)
	CLEAR(896)
	TESTQ DX, DX
	JZ    done

	PCALIGN $32

one:
	MOVL    (BX), AX
	TZCNTQ  DX, CX
	ADDQ    AX, AX
	ADDL    CX, CX
	VMOVDQU (SI)(AX*8), X0
	VMOVDQU X0, (DI)(CX*8)
	ADDQ    $4, BX
	BLSRQ   DX, DX
	JNZ     one

done:
	RET

#define DIGITS(i) \
	VMOVDQU   (64*i)(BX), Y0;        \
	VPACKUSDW (64*i+32)(BX), Y0, Y0; \
	VPERMQ    $0xD8, Y0, Y0;         \
	VPMULLW   Y1, Y0, Y0;            \
	VPADDW    Y1, Y0, Y0;            \
	VPADDW    (32*i)(DI), Y0, Y0;    \
	VMOVDQU   Y0, (32*i)(DI)

// func addDigitsAVX2(into *[64]uint16, present uint64, codes []int32, weight int)
TEXT ·addDigitsAVX2(SB), NOSPLIT, $0-48
	MOVQ         into+0(FP), DI
	MOVQ         present+8(FP), DX
	MOVQ         codes_base+16(FP), BX
	MOVQ         weight+40(FP), SI
	CMPQ         DX, $-1
	JNE          sparse
	VMOVD        SI, X1
	VPBROADCASTW X1, Y1
	DIGITS(0)
	DIGITS(1)
	DIGITS(2)
	DIGITS(3)
	VZEROUPPER
	RET

sparse:
	TESTQ DX, DX
	JZ    done

one:
	MOVL   (BX), AX
	TZCNTQ DX, CX
	INCL   AX
	IMULL  SI, AX
	ADDW   AX, (DI)(CX*2)
	ADDQ   $4, BX
	BLSRQ  DX, DX
	JNZ    one

done:
	RET

// MEMBER stores the bits of the eight codes in Y0, whose words of the set are in Y1.
#define MEMBER(i) \
	VPANDN    Y3, Y0, Y0; \
	VPSLLVD   Y0, Y1, Y1; \
	VMOVMSKPS Y1, AX;     \
	MOVB      AX, i(DI)

#define NEAR(i) \
	VMOVDQU (32*i)(SI), Y0; \
	VPSRLD  $5, Y0, Y1;     \
	VPERMD  Y2, Y1, Y1;     \
	MEMBER(i)

// func membersAVX2(dst []uint64, codes []int32, set []uint64)
TEXT ·membersAVX2(SB), NOSPLIT, $0-72
	MOVQ     dst_base+0(FP), DI
	MOVQ     codes_base+24(FP), SI
	MOVQ     codes_len+32(FP), CX
	MOVQ     set_base+48(FP), BX
	VPCMPEQD Y3, Y3, Y3
	VPSRLD   $27, Y3, Y3
	CMPQ     set_len+56(FP), $4
	JHI      far
	VMOVDQU  (BX), Y2

near:
	// The whole set is in a register.
	NEAR(0)
	NEAR(1)
	NEAR(2)
	NEAR(3)
	ADDQ $128, SI
	ADDQ $4, DI
	SUBQ $32, CX
	JNZ  near
	VZEROUPPER
	RET

far:
	VMOVDQU    (SI), Y0
	VPSRLD     $5, Y0, Y4
	VPCMPEQD   Y2, Y2, Y2
	VPXOR      Y1, Y1, Y1
	VPGATHERDD Y2, (BX)(Y4*4), Y1
	MEMBER(0)
	ADDQ       $32, SI
	INCQ       DI
	SUBQ       $8, CX
	JNZ        far
	VZEROUPPER
	RET

// func truthsAVX2(dst []uint64, flags []bool)
TEXT ·truthsAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ flags_base+24(FP), SI
	MOVQ flags_len+32(FP), CX

more:
	VMOVDQU   (SI), Y0
	VPSLLW    $7, Y0, Y0
	VPMOVMSKB Y0, AX
	MOVL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	SUBQ      $32, CX
	JNZ       more
	VZEROUPPER
	RET

// func depositBMI2(word, mask uint64) uint64
TEXT ·depositBMI2(SB), NOSPLIT, $0-24
	MOVQ  word+0(FP), AX
	PDEPQ mask+8(FP), AX, AX
	MOVQ  AX, ret+16(FP)
	RET

// func pickAVX2(dst, codes []int32, present, wanted uint64, add int32, picks *[256][Lanes]uint8) uint64
TEXT ·pickAVX2(SB), NOSPLIT, $0-88
	MOVQ         dst_base+0(FP), DI
	MOVQ         codes_base+24(FP), SI
	MOVQ         present+48(FP), CX
	MOVQ         wanted+56(FP), DX
	MOVL         add+64(FP), AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	MOVQ         picks+72(FP), BX
	PEXTQ        DX, CX, AX
	MOVQ         AX, ret+80(FP)
	PEXTQ        CX, DX, DX

	// The number of rounds goes by the column's share of nulls, which a processor can often predict.
	POPCNTQ CX, CX
	LEAQ    (SI)(CX*4), CX

eight:
	MOVBLZX   DX, AX
	SHRQ      $8, DX
	VPMOVZXBD (BX)(AX*8), Y1
	VPERMD    (SI), Y1, Y0
	VPADDD    Y2, Y0, Y0
	VMOVDQU   Y0, (DI)
	POPCNTL   AX, AX
	LEAQ      (DI)(AX*4), DI
	ADDQ      $32, SI
	CMPQ      SI, CX
	JCS       eight
	VZEROUPPER
	RET

// func compactAVX2(dst []byte, values *[512]byte, present uint64, picks *[256][Lanes]uint8)
TEXT ·compactAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ values+24(FP), SI
	MOVQ present+32(FP), DX
	MOVQ picks+40(FP), BX
	LEAQ 512(SI), CX
	MOVL $0x55, R8

four:
	// A value is two lanes.
	PDEPL     R8, DX, AX
	SHRQ      $4, DX
	LEAL      (AX)(AX*2), AX
	VPMOVZXBD (BX)(AX*8), Y1
	VPERMD    (SI), Y1, Y0
	VMOVDQU   Y0, (DI)
	POPCNTL   AX, AX
	LEAQ      (DI)(AX*4), DI
	ADDQ      $32, SI
	CMPQ      SI, CX
	JCS       four
	VZEROUPPER
	RET

// func prefetchLines(data []byte)
TEXT ·prefetchLines(SB), NOSPLIT, $0-24
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX
	ADDQ SI, CX
	ANDQ $-64, SI

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JCS        line
	RET
