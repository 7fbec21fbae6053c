//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Invariant: a step starts inside the input and before outputEnd, and both have slack for the longest. No match starts
// before oldest, which is not negative. The tables are those of the tabulate functions.

#define STEP(field) (decoder_steps+field/8)(R8)(AX*8)

// func takeStepsAVX2(d *decoder)
TEXT ·takeStepsAVX2(SB), NOSPLIT, $16-8
	MOVQ d+0(FP), R8
	MOVQ decoder_at(R8), SI
	MOVQ decoder_written(R8), DI
	LEAQ decoder_output(R8)(DI*1), DI
	MOVQ decoder_oldest(R8), AX
	LEAQ decoder_output(R8)(AX*1), AX
	MOVQ AX, (SP)
	LEAQ (decoder_output+const_outputEnd)(R8), AX
	MOVQ AX, 8(SP)
	MOVQ decoder_size(R8), R9
	SHLQ $3, R9
	SUBQ $const_mostStepBits, R9

	MOVQ  SI, AX
	SHRQ  $3, AX
	MOVL  SI, CX
	ANDL  $7, CX
	SHRXQ CX, decoder_input(R8)(AX*1), AX

	PCALIGN $32

step:
	CMPQ SI, R9
	JGT  done
	CMPQ DI, 8(SP)
	JCC  done

	// AX is the index of the step, which the last one left. Meanwhile BX gets all the bits.
	ANDL    $((1<<const_stepBits)-1), AX
	MOVQ    SI, BX
	SHRQ    $3, BX
	MOVL    SI, CX
	ANDL    $7, CX
	SHRXQ   CX, decoder_input(R8)(BX*1), BX
	MOVBLZX STEP(const_bitsAt), R10
	MOVBLZX STEP(const_kindAt), R11
	SHLL    $(const_distanceBits+2), R11
	ADDQ    R8, R11

	// DX: the bits after the step. R12: the distance's entry.
	SHRXQ   R10, BX, DX
	MOVL    DX, CX
	ANDL    $((1<<const_distanceBits)-1), CX
	MOVBLZX decoder_distances(R11)(CX*4), R12

	// BX: the length.
	BZHIQ   R10, BX, BX
	MOVBLZX STEP(const_wordBitsAt), R13
	SHRXQ   R13, BX, BX
	MOVBLZX STEP(const_lengthAt), R13
	ADDQ    R13, BX
	ADDQ    SI, R10

	// CX: the distance.
	MOVBLZX (decoder_distances+1)(R11)(CX*4), R13
	MOVWLZX (decoder_distances+2)(R11)(CX*4), R11
	BZHIQ   R12, DX, CX
	SHRXQ   R13, CX, CX
	ADDQ    R11, CX

	// The match goes from R13 to R11. A fourth byte is stored with the literals, to no effect.
	MOVBLZX STEP(const_countAt), R11
	ADDQ    DI, R11
	MOVL    STEP(const_literalsAt), R13
	MOVL    R13, (DI)
	MOVQ    R11, R13
	SUBQ    CX, R13
	CMPQ    R13, (SP)
	JCS     done
	CMPQ    BX, CX
	JHI     overlaps
	VMOVDQU (R13), Y0
	VMOVDQU Y0, (R11)
	CMPQ    BX, $const_wideCopy
	JHI     long

copied:
	SHRXQ R12, DX, AX
	LEAQ  (R10)(R12*1), SI
	LEAQ  (R11)(BX*1), DI
	JMP   step

long:
	MOVL $const_wideCopy, AX

more:
	VMOVDQU (R13)(AX*1), Y0
	VMOVDQU Y0, (R11)(AX*1)
	ADDQ    $const_wideCopy, AX
	CMPQ    AX, BX
	JCS     more
	JMP     copied

overlaps:
	XORL  AX, AX
	TESTQ CX, CX
	JZ    done
	CMPQ  CX, $const_wideCopy
	JCC   more

bytes:
	MOVBLZX (R13)(AX*1), CX
	MOVB    CX, (R11)(AX*1)
	INCQ    AX
	CMPQ    AX, BX
	JCS     bytes
	JMP     copied

done:
	MOVQ SI, decoder_at(R8)
	SUBQ R8, DI
	SUBQ $decoder_output, DI
	MOVQ DI, decoder_written(R8)
	VZEROUPPER
	RET
