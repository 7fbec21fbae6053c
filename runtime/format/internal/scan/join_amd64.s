//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "masks_amd64.h"

// Invariant: texts have no padding, so a load passes the end of one only within a page that the text is in. Stores
// pass the end of the output by less than 64 bytes.

// LAST loads the last CX bytes of a text, from 1 to 32 at SI, into Y0. Near the end of a page it loads the 32 that end
// with them, and moves them down through the frame.
#define LAST(near, loaded) \
	MOVL    SI, AX;             \
	ANDL    $4095, AX;          \
	CMPL    AX, $4064;          \
	JA      near;               \
	VMOVDQU (SI), Y0;           \
	loaded:

#define NEAR(near, loaded) \
	near:                       \
	VMOVDQU -32(SI)(CX*1), Y0;  \
	VMOVDQU Y0, (SP);           \
	LEAQ    32(SP), AX;         \
	SUBQ    CX, AX;             \
	VMOVDQU (AX), Y0;           \
	JMP     loaded

// COPY appends CX bytes from SI to DI.
#define COPY(again, long, near, loaded, done) \
	again:                      \
	LEAQ    -1(CX), AX;         \
	CMPQ    AX, $32;            \
	JAE     long;               \
	LAST(near, loaded);         \
	VMOVDQU Y0, (DI);           \
	ADDQ    CX, DI;             \
	done:

// RARELY has the rest of COPY, out of the way: for an empty text, a long one, and one near the end of a page.
#define RARELY(again, long, near, loaded, done) \
	long:                       \
	TESTQ   CX, CX;             \
	JZ      done;               \
	VMOVDQU (SI), Y0;           \
	VMOVDQU Y0, (DI);           \
	ADDQ    $32, SI;            \
	ADDQ    $32, DI;            \
	SUBQ    $32, CX;            \
	JMP     again;              \
	NEAR(near, loaded)

// func joinAVX2(dst []byte, columns []Cells, tail string, from, to int) (size int)
TEXT ·joinAVX2(SB), NOSPLIT, $64-88
	MOVQ  dst_base+0(FP), DI
	ADDQ  dst_len+8(FP), DI
	MOVQ  columns_base+24(FP), R8
	MOVQ  columns_len+32(FP), R9
	IMULQ $Cells__size, R9
	ADDQ  R8, R9
	MOVQ  from+64(FP), DX

row:
	MOVQ R8, BX
	MOVQ DX, R10
	SHLQ $4, R10

	PCALIGN $32
cell:
	MOVQ Cells_Lead(BX), SI
	MOVQ (Cells_Lead+8)(BX), CX
	COPY(lead, leadLong, leadNear, leadLoaded, leadDone)

	// Each quote is stored, and then kept or not.
	SHRXQ DX, Cells_Quoted(BX), R11
	ANDL  $1, R11
	MOVB  $0x22, (DI)
	ADDQ  R11, DI
	MOVQ  Cells_Texts(BX), AX
	MOVQ  (AX)(R10*1), SI
	MOVQ  8(AX)(R10*1), CX
	COPY(text, textLong, textNear, textLoaded, textDone)
	MOVB  $0x22, (DI)
	ADDQ  R11, DI

	ADDQ $Cells__size, BX
	CMPQ BX, R9
	JB   cell

	MOVQ tail_base+48(FP), SI
	MOVQ tail_len+56(FP), CX
	COPY(end, endLong, endNear, endLoaded, endDone)
	INCQ DX
	CMPQ DX, to+72(FP)
	JLT  row

	SUBQ dst_base+0(FP), DI
	MOVQ DI, size+80(FP)
	VZEROUPPER
	RET

	RARELY(lead, leadLong, leadNear, leadLoaded, leadDone)
	RARELY(text, textLong, textNear, textLoaded, textDone)
	RARELY(end, endLong, endNear, endLoaded, endDone)

// func sizedAVX2(dst []byte, texts *[64]string, places uint64) (size int)
TEXT ·sizedAVX2(SB), NOSPLIT, $64-48
	MOVQ dst_base+0(FP), DI
	ADDQ dst_len+8(FP), DI
	MOVQ texts+24(FP), R8
	MOVQ places+32(FP), BX

	PCALIGN $32
place:
	TZCNTQ BX, AX
	SHLQ   $4, AX
	MOVQ   (R8)(AX*1), SI
	MOVQ   8(R8)(AX*1), CX
	MOVL   CX, (DI)
	ADDQ   $4, DI
	COPY(text, long, near, loaded, done)
	BLSRQ  BX, BX
	JNZ    place

	SUBQ dst_base+0(FP), DI
	MOVQ DI, size+40(FP)
	VZEROUPPER
	RET

	RARELY(text, long, near, loaded, done)

// ESCAPES sets a bit of AX for each byte of Y0 that needs an escape.
#define ESCAPES \
	VPCMPEQB  Y8, Y0, Y1;  \
	VPCMPEQB  Y9, Y0, Y2;  \
	VPMINUB   Y10, Y0, Y3; \
	VPCMPEQB  Y3, Y0, Y3;  \
	VPOR      Y2, Y1, Y1;  \
	VPOR      Y3, Y1, Y1;  \
	VPMOVMSKB Y1, AX

// func findEscapeAVX2(texts []string) (index, offset int)
TEXT ·findEscapeAVX2(SB), NOSPLIT, $64-40
	MOVQ texts_base+0(FP), BX
	MOVQ texts_len+8(FP), R8
	SPLAT(0x22, X8, Y8)
	SPLAT(0x5C, X9, Y9)
	SPLAT(0x1F, X10, Y10)
	XORL DX, DX
	JMP  more

text:
	MOVQ  (BX), SI
	MOVQ  8(BX), CX
	TESTQ CX, CX
	JZ    next
	CMPQ  CX, $32
	JBE   last

whole:
	VMOVDQU (SI), Y0
	ESCAPES
	TESTL   AX, AX
	JNZ     found
	ADDQ    $32, SI
	SUBQ    $32, CX
	CMPQ    CX, $32
	JA      whole

last:
	LAST(near, loaded)
	ESCAPES
	BZHIL CX, AX, AX
	JNZ   found

next:
	ADDQ $16, BX
	INCQ DX

more:
	CMPQ DX, R8
	JLT  text
	XORL AX, AX
	JMP  done

found:
	TZCNTL AX, AX
	ADDQ   SI, AX
	SUBQ   (BX), AX

done:
	MOVQ DX, index+24(FP)
	MOVQ AX, offset+32(FP)
	VZEROUPPER
	RET

	NEAR(near, loaded)
