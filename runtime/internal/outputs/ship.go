package outputs

import (
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Ship implements [exchange.Shipper].
func (s *Sink) Ship(out *exchange.Outbox) (finish func() error) {
	if s.dataset != nil && !out.Discards() {
		return s.dataset.Ship(out)
	}
	return s.Port.Ship(out)
}

// ship gives a record for each stretch of rows, in UTF-8. Its key says where they belong.
func (w *Buffer) ship(add func(key, value []byte) error) error {
	var label record.Encoder
	w.endStretches()
	return w.eachStretch(w.Bytes, func(rows *stretch, text []byte, count int) error {
		label.Reset()
		label.Int(int64(count), false)
		label.String(string(rows.key), false)
		label.String(rows.header, rows.header == w.sink.format.Header)
		return add(label.Bytes(), text)
	})
}

// Receive implements [exchange.Shipper].
func (s *Sink) Receive(in exchange.Inbox) error {
	if s.dataset != nil {
		return s.dataset.Receive(in)
	}
	var label record.Decoder
	var rows stretch
	var encoded []byte
	return in.Each(func(key, text []byte) (err error) {
		label.Reset(key)
		count, _ := label.Int()
		file, _ := label.String()
		header, usual := label.String()
		rows.key, rows.header = append(rows.key[:0], file...), header
		if usual {
			rows.header = s.format.Header
		}
		if s.encode != nil {
			encoded, err = s.encode(encoded[:0], text)
			if err != nil {
				return failure(s.describe(), err)
			}
			text = encoded
		}
		return s.add(&rows, text, int(count))
	})
}
