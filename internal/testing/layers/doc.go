// Package layers has no code. Its test keeps the layers of Sluice apart, and heavy packages out of small binaries.
package layers
