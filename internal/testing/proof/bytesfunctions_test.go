package proof

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"math/big"
	"strings"
	"unicode/utf8"
)

var (
	base64Texts = textsOf("", "aGk=", "aGk", "w6k=", "/w==", "Pj4+Pz8/", "a", "a*b=").
			drawnAs(encodedBy("base64_encode", base64.StdEncoding.EncodeToString))
	hexTexts = textsOf("0", "ff", "FF", "00000000000000000a", "7fffffffffffffff", "8000000000000000",
		"10000000000000000", "g0", "1.5", "1_0", "").
		drawnAs(encodedBy("hex", hex.EncodeToString))
	bytesTexts = textsOf(`\x`, `\x00ff`, `\x00FF`, `\x0`, `\xg0`, "00ff", "a").drawnAs(spellingsOf(bytesKind))
)

func encodedBy(name string, encode func([]byte) string) func(scope, int) expr {
	return func(s scope, depth int) expr {
		x := s.safe(pick(s.dice, stringKind, bytesKind), depth)
		return strict(name+"(%s)", stringType, func(v []value) value { return encode(bytesOf(v[0])) }, x)
	}
}

func bytesOf(v value) []byte {
	if text, ok := v.(string); ok {
		return []byte(text)
	}
	return []byte(v.(blob))
}

func bytesFunctions() []function {
	all := []function{
		define1("length(%s)", intType, blobs, func(b blob) int { return len(b) }),
		define1("utf8_bytes(%s)", bytesType, texts, func(s string) blob { return blob(s) }),
		define1("utf8_text(%s)", stringType, blobs, func(b blob) value { return asUTF8(b, notUTF8) }),
		define1("hex_bytes(%s)", bytesType, hexTexts, hexBytes),
		define1("base64_bytes(%s)", bytesType, base64Texts, base64Bytes),
		define1("base64_decode(%s)", stringType, base64Texts, func(s string) value {
			return asUTF8(base64Bytes(s), notBase64)
		}),
		define1("from_hex(%s)", intType, hexTexts, fromHex),
		define1("bytes(%s)", bytesType, bytesTexts, func(s string) value {
			digits, ok := strings.CutPrefix(s, `\x`)
			if !ok {
				return notBytes
			}
			return hexBytes(digits)
		}),
	}
	for _, d := range []*domain{texts, blobs} {
		text := func(name string, apply func([]byte) string) function {
			return define1(name+"(%s)", stringType, d, func(v value) string { return apply(bytesOf(v)) })
		}
		checksum := func(name string, apply func([]byte) uint32) function {
			return define1(name+"(%s)", intType, d, func(v value) int64 { return int64(apply(bytesOf(v))) })
		}
		all = append(all,
			text("base64_encode", base64.StdEncoding.EncodeToString),
			text("hex", hex.EncodeToString),
			text("md5", digest(md5.New)),
			text("sha1", digest(sha1.New)),
			text("sha256", digest(sha256.New)),
			text("sha384", digest(sha512.New384)),
			text("sha512", digest(sha512.New)),
			checksum("crc32", crc32.ChecksumIEEE),
			checksum("adler32", adler32.Checksum),
		)
	}
	return all
}

func asUTF8(v value, otherwise fault) value {
	if b, ok := v.(blob); ok && utf8.ValidString(string(b)) {
		return string(b)
	}
	return otherwise
}

func base64Bytes(s string) value {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
	if err != nil {
		return notBase64
	}
	return blob(decoded)
}

func hexBytes(s string) value {
	decoded, err := hex.DecodeString(s)
	if err != nil {
		return notBytes
	}
	return blob(decoded)
}

func fromHex(s string) value {
	n, ok := new(big.Int).SetString(s, 16)
	if !ok {
		return notInt
	}
	return fit(new(big.Rat).SetInt(n), intType)
}

func digest(algorithm func() hash.Hash) func([]byte) string {
	return func(data []byte) string {
		h := algorithm()
		h.Write(data)
		return hex.EncodeToString(h.Sum(nil))
	}
}
