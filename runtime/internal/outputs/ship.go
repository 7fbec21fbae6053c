package outputs

import (
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Ship implements [engine.Shipper]. A record is a stretch of rows in UTF-8, and its key says where they belong.
func (s *Sink) Ship(out *exchange.Outbox) (finish func() error) {
	var label record.Encoder
	s.shipping = true
	s.deliver = func(rows *stretch, text []byte, count int) error {
		label.Reset()
		label.Int(int64(count), false)
		label.String(string(rows.key), false)
		label.String(rows.header, rows.header == s.format.Header)
		return out.Add(label.Bytes(), text)
	}
	return func() error { return nil }
}

// Receive implements [engine.Shipper].
func (s *Sink) Receive(in exchange.Inbox) error {
	var label record.Decoder
	var rows stretch
	var encoded []byte
	return in.Each(func(key, text []byte) (err error) {
		label.Reset(key)
		count, _ := label.Int()
		file, _ := label.String()
		header, usual := label.String()
		if rows.key, rows.header = append(rows.key[:0], file...), header; usual {
			rows.header = s.format.Header
		}
		if s.encode != nil {
			if encoded, err = s.encode(encoded[:0], text); err != nil {
				return failure(s.describe(), err)
			}
			text = encoded
		}
		return s.add(&rows, text, int(count))
	})
}
