// Package xlsx reads one sheet of an Excel workbook.
//
// A sheet is one compressed stream of XML, so one worker at a time takes a buffer of its cells, and all of them turn
// cells into values. The sheet is never held whole. The workbook's table of strings is, in memory or on disk.
package xlsx
