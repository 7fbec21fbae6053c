// Command courier carries files to and from a cluster's volume, over kubectl exec. With it, the test pulls no image.
//
//	courier            wait for SIGTERM
//	courier put FILE   write standard input to a file
//	courier sums DIR   print the name and SHA-256 of everything in a folder
package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGTERM)
		<-stop
	case len(args) == 2 && args[0] == "put":
		err = put(args[1])
	case len(args) == 2 && args[0] == "sums":
		err = sums(args[1])
	default:
		log.Fatal("usage: courier [put FILE | sums DIR]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func put(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, os.Stdin); err != nil {
		return err
	}
	return file.Close()
}

func sums(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Printf("%s %x\n", entry.Name(), sha256.Sum256(content))
	}
	return nil
}
