// Package csv reads and writes delimited text.
//
// A [Reader] cuts its files into chunks. The workers read and index the chunks of a regular file at the same time,
// each from a guess at where its first record starts. They then pass a turnstile, where the guess is checked against
// the end of the chunk before, and lines and blocks get their numbers. Pipes, compressed files and other encodings
// than UTF-8 are read by one worker at a time.
package csv
