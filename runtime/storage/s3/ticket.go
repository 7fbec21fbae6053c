package s3

import (
	"context"
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// ticket is an upload as a pipeline's state holds it.
type ticket struct {
	ID   string `json:"id"`
	Mark mark   `json:"mark"`
	// Parts holds the ETag of each part, in order.
	Parts []string `json:"parts"`
}

func (u *upload) Ticket() string {
	t := ticket{ID: u.id, Mark: u.mark}
	for _, part := range u.sent {
		t.Parts = append(t.Parts, aws.ToString(part.ETag))
	}
	text, _ := json.Marshal(t) // it holds only strings
	return string(text)
}

func (s *store) Complete(ctx context.Context, path, text string, version *string) error {
	var t ticket
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return failure("write", path, err)
	}
	u := &upload{mark: t.Mark, store: s, ctx: ctx, path: path, id: t.ID}
	for i, etag := range t.Parts {
		u.sent = append(u.sent, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag})
	}
	var c condition
	if version != nil {
		c = over(*version)
	}
	return u.joinParts(c)
}

func (s *store) Abandon(ctx context.Context, path, text string) {
	var t ticket
	if json.Unmarshal([]byte(text), &t) == nil {
		s.abort(ctx, path, t.ID)
	}
}
