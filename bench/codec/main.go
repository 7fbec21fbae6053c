// Command codec decompresses a .gz or .zst file with the code that Sluice uses, and does nothing else. Its time is
// the floor of a job that reads the file.
//
//	codec [-recompress] FILE
package main

import (
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

func main() {
	recompress := flag.Bool("recompress", false, "also compress the text with zstd, on every core")
	flag.Parse()
	if err := convert(flag.Arg(0), *recompress); err != nil {
		log.Fatal(err)
	}
}

func convert(path string, recompress bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := decompress(file)
	if err != nil {
		return err
	}
	if !recompress {
		_, err = io.Copy(io.Discard, text)
		return err
	}
	packer, err := zstd.NewWriter(io.Discard, zstd.WithConcurrentBlocks(true), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	_, err = io.Copy(packer, text)
	return errors.Join(err, packer.Close())
}

func decompress(file *os.File) (io.Reader, error) {
	if strings.HasSuffix(file.Name(), ".gz") {
		return inflate.NewGzipReader(file), nil
	}
	return zstd.NewReader(file)
}
