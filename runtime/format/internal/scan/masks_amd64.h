// What the kernels for AVX2 share. Each of these may overwrite AX.

// SPLAT fills a vector with one byte.
#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// MASK sets a bit of mask for each byte of Y2:Y3 that has its high bit.
#define MASK(mask) \
	VPMOVMSKB Y2, mask; \
	VPMOVMSKB Y3, AX;   \
	SHLQ      $32, AX;  \
	ORQ       AX, mask

// MATCH sets a bit of mask for each byte of Y0:Y1 that equals the pattern.
#define MATCH(pattern, mask) \
	VPCMPEQB pattern, Y0, Y2; \
	VPCMPEQB pattern, Y1, Y3; \
	MASK(mask)

// BOUND stores DX plus the place of the lowest bit of BX, and clears that bit.
#define BOUND(slot) \
	TZCNTQ BX, AX;          \
	BLSRQ  BX, BX;          \
	ADDL   DX, AX;          \
	MOVL   AX, (slot*4)(R13)

// BOUNDS stores an entry at R13 for each bit of BX, and up to 12 more.
#define BOUNDS \
	bounds:         \
	BOUND(0);       \
	BOUND(1);       \
	BOUND(2);       \
	BOUND(3);       \
	BOUND(4);       \
	BOUND(5);       \
	BOUND(6);       \
	BOUND(7);       \
	BOUND(8);       \
	BOUND(9);       \
	BOUND(10);      \
	BOUND(11);      \
	ADDQ  $48, R13; \
	TESTQ BX, BX;   \
	JNZ   bounds
