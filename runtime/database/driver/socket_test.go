package driver

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

// The server waits for the next request, so a read that waited for more than the answer would never end.
func TestGatheringGivesEachAnswerWhole(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	all := make([]byte, 3*gatherAfter+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(all)
	sizes := []int{len(all), 1, gatherAfter, 1, gatherAfter + gatherBytes, 5}
	go func() {
		server, err := listener.Accept()
		if err != nil {
			return
		}
		defer server.Close()
		for _, size := range append(sizes, 0) { // an error shows at the client
			_, _ = server.Read(make([]byte, 1))
			_, _ = server.Write(all[:size])
		}
	}()
	client, err := Gathering(new(net.Dialer).DialContext)(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_ = client.SetDeadline(time.Now().Add(time.Minute))
	for _, size := range sizes {
		_, _ = client.Write([]byte{0})
		got := make([]byte, size)
		if _, err := io.ReadFull(client, got); err != nil || !bytes.Equal(got, all[:size]) {
			t.Fatalf("an answer of %d bytes did not arrive whole: %v", size, err)
		}
	}
}
