package value

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash/adler32"
	"hash/crc32"
	"strings"
	"unicode/utf8"
)

// Base64Encode returns the bytes of s in standard base64, with padding.
func Base64Encode(a *Arena, s string) string {
	return a.keep(base64.StdEncoding.AppendEncode(a.reserve(base64.StdEncoding.EncodedLen(len(s))), bytesOf(s)))
}

// Base64Decode reads base64 whose bytes are UTF-8 text.
func Base64Decode(a *Arena, s string) (string, Fault) {
	text, fault := Base64Bytes(a, s)
	if fault != OK || !utf8.ValidString(text) {
		return "", NotBase64Text
	}
	return text, OK
}

// Base64Bytes reads standard base64, padded or not.
func Base64Bytes(a *Arena, s string) (string, Fault) {
	s = strings.TrimSuffix(strings.TrimSuffix(Trim(s), "="), "=")
	// Checked here because package base64 allocates its errors.
	symbols := 0
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c) || isDigit(c) || c == '+' || c == '/':
			symbols++
		case c != '\r' && c != '\n':
			return "", NotBase64
		}
	}
	if symbols%4 == 1 {
		return "", NotBase64
	}
	b, err := base64.RawStdEncoding.AppendDecode(a.reserve(len(s)), bytesOf(s))
	if err != nil {
		return "", NotBase64
	}
	return a.keep(b), OK
}

// HexEncode returns the bytes of s in lower-case hexadecimal.
func HexEncode(a *Arena, s string) string { return hexText(a, bytesOf(s)) }

func hexText(a *Arena, b []byte) string { return a.keep(hex.AppendEncode(a.reserve(2*len(b)), b)) }

// MD5 returns the MD5 digest of s in lower-case hexadecimal.
func MD5(a *Arena, s string) string {
	sum := md5.Sum(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA1 returns the SHA-1 digest of s in lower-case hexadecimal.
func SHA1(a *Arena, s string) string {
	sum := sha1.Sum(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA256 returns the SHA-256 digest of s in lower-case hexadecimal.
func SHA256(a *Arena, s string) string {
	sum := sha256.Sum256(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA384 returns the SHA-384 digest of s in lower-case hexadecimal.
func SHA384(a *Arena, s string) string {
	sum := sha512.Sum384(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA512 returns the SHA-512 digest of s in lower-case hexadecimal.
func SHA512(a *Arena, s string) string {
	sum := sha512.Sum512(bytesOf(s))
	return hexText(a, sum[:])
}

// CRC32 returns the IEEE checksum of s.
func CRC32(s string) int64 { return int64(crc32.ChecksumIEEE(bytesOf(s))) }

// Adler32 returns the Adler-32 checksum of s.
func Adler32(s string) int64 { return int64(adler32.Checksum(bytesOf(s))) }
