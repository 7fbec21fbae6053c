package iban

import "testing"

func TestValid(t *testing.T) {
	for number, want := range map[string]bool{"GB82 WEST 1234 5698 7654 32": true, "GB82 WEST 1234 5698 7654 23": false} {
		if got, err := Valid(number); got != want || err != nil {
			t.Errorf("Valid(%q) = %t, %v", number, got, err)
		}
	}
}
